// Formats that users bring and that bumpfit does not read, so that a refusal can name them.
#pragma once

#include <optional>
#include <string_view>

namespace bumpfit {

/// In a mark, a question mark stands for any byte. An empty mark matches nothing.
bool starts_with_mark(std::string_view start, std::string_view mark);

/// Returns the format of a file with these first bytes, with its article: "a NetCDF file".
std::optional<std::string_view> unread_format(std::string_view start);

}  // namespace bumpfit
