#include "sim/ptx/scopes.h"

#include <fmt/format.h>

#include <charconv>

#include "sim/ptx/declaration.h"

namespace simtcheck::sim::ptx {

void Scopes::open() { open_.push_back({opened_++, body_.statements.size(), target_lists_.size()}); }

void Scopes::close() {
  const Scope& scope = open_.back();
  if (!scope.labels.empty()) rename_label_uses(scope);
  for (const auto& [bindings, name] : scope.bound) {
    const auto found = bindings->find(name);
    found->second.pop_back();
    if (found->second.empty()) bindings->erase(found);
  }
  open_.pop_back();
}

std::string_view Scopes::declare(std::string_view name, uint32_t count, uint32_t fields) {
  if (depth() == 1 && fields == 1) return name;
  Bindings& bindings = count > 0 ? ranges_ : singles_;
  std::vector<Binding>& stack = bindings[name];
  if (stack.empty() || stack.back().depth != depth()) {
    stack.emplace_back();
    open_.back().bound.emplace_back(&bindings, name);
  }
  stack.back() = {{unique(name), fields}, count, depth()};
  return stack.back().meaning.name;
}

std::string_view Scopes::declare_label(std::string_view name) {
  if (depth() == 1) return name;
  return open_.back().labels[name] = unique(name);
}

void Scopes::declare_targets(std::string_view label, std::vector<std::string_view> targets) {
  target_lists_.push_back(&(body_.branch_targets[declare_label(label)] = std::move(targets)));
}

Scopes::Meaning Scopes::resolve(std::string_view name) {
  if (singles_.empty() && ranges_.empty()) return {name};
  const auto single = singles_.find(name);
  const Binding* best = single == singles_.end() ? nullptr : &single->second.back();
  std::string_view best_index;

  // `r12` may belong to `r<20>` or to `r1<5>`.
  for (size_t stem = name.size(); !ranges_.empty() && stem > 1 && is_digit(name[stem - 1]);) {
    const std::string_view digits = name.substr(--stem);
    uint32_t index = 0;
    if (digits.size() > 9) break;
    std::from_chars(digits.data(), digits.data() + digits.size(), index);
    const auto range = ranges_.find(name.substr(0, stem));
    if (range == ranges_.end() || (digits.size() > 1 && digits[0] == '0')) continue;
    for (const Binding& binding : range->second) {
      if (index >= binding.count || (best != nullptr && best->depth >= binding.depth)) continue;
      best = &binding;
      best_index = digits;
    }
  }
  if (best == nullptr) return {name};
  if (best_index.empty()) return best->meaning;
  return {body_.names.emplace_back(std::string(best->meaning.name).append(best_index))};
}

std::string_view Scopes::field_name(std::string_view vector, size_t field) {
  return body_.names.emplace_back(std::string(vector).append(kFields[field]));
}

std::string_view Scopes::unique(std::string_view name) {
  if (depth() == 1) return name;
  return body_.names.emplace_back(fmt::format("{}{{{}}}", name, open_.back().number));
}

// A label may be used before it is declared, so its uses wait until its scope ends.
void Scopes::rename_label_uses(const Scope& scope) {
  const auto rename = [&](std::string_view& name) {
    if (const auto found = scope.labels.find(name); found != scope.labels.end()) name = found->second;
  };
  for (size_t i = scope.first_statement; i < body_.statements.size(); ++i) {
    Statement& statement = body_.statements[i];
    if ((statement.opcode == "bra" || statement.opcode == "brx") && !statement.operands.empty())
      rename(statement.operands.back().name);
  }
  for (size_t i = scope.first_target_list; i < target_lists_.size(); ++i)
    std::ranges::for_each(*target_lists_[i], rename);
}

}  // namespace simtcheck::sim::ptx
