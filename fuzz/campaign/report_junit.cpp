#define BOOST_BIND_GLOBAL_PLACEHOLDERS  // Or Boost 1.74 prints a notice about its own headers.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <boost/algorithm/string/replace.hpp>
#include <boost/locale/encoding_utf.hpp>
#include <boost/property_tree/ptree.hpp>
#include <boost/property_tree/xml_parser.hpp>
#include <sstream>

#include "fuzz/campaign/report.h"

namespace simtcheck::fuzz {
namespace {

using Element = boost::property_tree::ptree;

// XML 1.0 cannot hold control characters, U+FFFE or U+FFFF, even escaped, and a source line need not be UTF-8.
std::string xml_text(std::string text) {
  text = boost::locale::conv::utf_to_utf<char>(text);
  std::ranges::replace_if(
      text, [](unsigned char c) { return c < ' ' && c != '\n' && c != '\t'; }, '?');
  for (const char* noncharacter : {"\xEF\xBF\xBE", "\xEF\xBF\xBF"}) boost::replace_all(text, noncharacter, "?");
  return text;
}

class Writer {
 public:
  explicit Writer(const Report& report) : report_(report) {
    for (const PropertyReport& property : report.properties) add_property(property);
    if (!report.unfinished.empty())
      add_result(add_test("campaign", 0), "error", "unfinished", fmt::format("{}", fmt::join(report.unfinished, "; ")));
  }

  std::string text() {
    suite_.put("<xmlattr>.name", xml_text(report_.suite.empty() ? "simtcheck" : report_.suite));
    suite_.put("<xmlattr>.tests", suite_.count("testcase"));
    suite_.put("<xmlattr>.failures", counts_["failure"]);
    suite_.put("<xmlattr>.errors", counts_["error"]);
    suite_.put("<xmlattr>.skipped", counts_["skipped"]);
    Element document;
    document.add_child("testsuites.testsuite", suite_);
    std::ostringstream out;
    boost::property_tree::write_xml(out, document, boost::property_tree::xml_writer_make_settings<std::string>(' ', 2));
    return out.str();
  }

 private:
  Element& add_test(const std::string& name, double seconds) {
    Element& test = suite_.add("testcase", "");
    test.put("<xmlattr>.name", xml_text(name));
    test.put("<xmlattr>.classname", xml_text(name.substr(0, name.find('/'))));
    test.put("<xmlattr>.time", fmt::format("{:.3f}", seconds));
    return test;
  }

  void add_result(Element& test, const char* tag, const std::string& type, const std::string& message,
                  const std::string& details = "") {
    Element& result = test.add(tag, xml_text(details));
    if (!type.empty()) result.put("<xmlattr>.type", xml_text(type));
    result.put("<xmlattr>.message", xml_text(message));
    ++counts_[tag];
  }

  void add_property(const PropertyReport& property) {
    Element& test = add_test(property.name, property.seconds);
    if (!property.groups.empty()) {
      std::string details;
      for (const FailureGroup& group : property.groups) details += failure_text(report_, group) + '\n';
      const Failure& first = property.groups.front().evidence.file.failure;
      add_result(test, "failure", first.kind, first.headline(), details);
    } else if (report_.ran_nothing(property)) {
      add_result(test, "failure", "no-case", "the property ran no case");
    } else if (property.cases == 0) {
      add_result(test, "skipped", "",
                 property.unfinished.empty() ? "its cases are in other shards" : property.unfinished);
    }
    test.add("system-out",
             fmt::format("{} cases, {} failures, seed {}", property.cases, property.failures(), report_.seed));
  }

  const Report& report_;
  Element suite_;
  std::map<std::string, size_t> counts_;
};

}  // namespace

std::string report_junit(const Report& report) { return Writer(report).text(); }

}  // namespace simtcheck::fuzz
