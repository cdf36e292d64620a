// Reading whole files. Failures throw InputError.
#pragma once

#include <filesystem>
#include <string>

namespace bumpfit {

std::string read_bytes(const std::filesystem::path& file);

/// As UTF-8 with "\n" line ends and no byte order mark. Reads UTF-8, UTF-16 and Latin-1.
std::string read_text(const std::filesystem::path& file);

/// In lower case, with its dot.
std::string extension_of(const std::filesystem::path& file);

}  // namespace bumpfit
