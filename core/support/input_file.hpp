// Reading a user's file. Failures throw InputError.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace bumpfit {

inline constexpr std::uintmax_t kMostConfigBytes = std::uintmax_t{2} << 30;
inline constexpr std::uintmax_t kMostRasterBytes = std::uintmax_t{8} << 30;
inline constexpr std::uintmax_t kMostMeshBytes = std::uintmax_t{32} << 30;

std::string read_bytes(const std::filesystem::path& file, std::uintmax_t most = kMostRasterBytes);

/// Up to 4 kB; nothing from a pipe, or if the file cannot be read.
std::string first_bytes(const std::filesystem::path& file);

/// As UTF-8 with "\n" line ends and no BOM, from UTF-8, UTF-16 or Latin-1.
std::string read_text(const std::filesystem::path& file, std::uintmax_t most = kMostRasterBytes);

/// In lower case, with its dot.
std::string extension_of(const std::filesystem::path& file);

/// The way to a file from a folder: relative if they share a top-level folder, else absolute.
std::string path_from(const std::filesystem::path& folder, const std::filesystem::path& file);

}  // namespace bumpfit
