// Mends what people type into JSON by hand.
#pragma once

#include <string>
#include <string_view>

namespace bumpfit {

/// Drops a comma after the last item, and doubles the backslashes of a Windows path, where "\t"
/// is no tab. Comments and line numbers stay.
std::string strict_json(std::string_view text);

}  // namespace bumpfit
