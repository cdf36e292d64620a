// From a spec's profile and reduction to what the engines evaluate.
#pragma once

#include "core/setup/spec.hpp"

namespace bumpfit {

/// The shape has no detail yet. Warns of a formula that a table cannot follow. Throws InputError.
FieldShape make_shape(const FieldSpec& field, const std::string& config_name, Notes& notes);

}  // namespace bumpfit
