// Exports a function under a name of its own.
#pragma once

#include <boost/preprocessor/repetition/enum.hpp>
#include <boost/preprocessor/repetition/enum_params.hpp>
#include <tuple>

#include "sim/api/entry.h"

namespace simtcheck::sim::api {

template <class Result, class... Parameters>
std::tuple<Parameters...> parameters_of(Result (*)(Parameters...));

}  // namespace simtcheck::sim::api

// NOLINTBEGIN(bugprone-macro-parentheses)
#define SIMTCHECK_PARAMETER(z, index, function) \
  std::tuple_element_t<index, decltype(api::parameters_of(function))> a##index
// The parameters of `function`, and the same as arguments.
#define SIMTCHECK_PARAMETERS(function, arity) BOOST_PP_ENUM(arity, SIMTCHECK_PARAMETER, function)
#define SIMTCHECK_ARGUMENTS(arity) BOOST_PP_ENUM_PARAMS(arity, a)
// NOLINTEND(bugprone-macro-parentheses)
