// Formats that users bring and that bumpfit does not read, so that a refusal can name them.
#pragma once

#include <filesystem>
#include <string_view>

namespace bumpfit {

/// In a mark, a question mark stands for any byte. An empty mark matches nothing.
bool starts_with_mark(std::string_view start, std::string_view mark);

/// Throws InputError, which ends with the cure, if the file starts as one of these formats does.
/// The formats of instruments have a cure of their own.
void refuse_unread_format(const std::filesystem::path& file, std::string_view cure);

}  // namespace bumpfit
