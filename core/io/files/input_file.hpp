// These functions read a user's files. Failures throw InputError.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "core/base/errors.hpp"

namespace bumpfit {

/// A longer file is refused unread, because it is held in memory whole.
inline constexpr std::uintmax_t kMostConfigBytes = std::uintmax_t{2} << 30;
inline constexpr std::uintmax_t kMostRasterBytes = std::uintmax_t{8} << 30;
inline constexpr std::uintmax_t kMostMeshBytes = std::uintmax_t{32} << 30;

/// A file that was read as text is none.
struct BinaryFileError : InputError {
  using InputError::InputError;
};

/// This much of a file holds the header of any format, with a few lines of titles before it.
inline constexpr std::size_t kHeadBytes = 4096;

std::string read_bytes(const std::filesystem::path& file, std::uintmax_t most = kMostRasterBytes);

/// Returns up to kHeadBytes. A pipe gives nothing, since it can be read only once, and so does a
/// file that cannot be read.
std::string first_bytes(const std::filesystem::path& file);

/// Returns first_bytes() decoded as read_text() would, or nothing if they cannot be decoded.
std::string first_text(const std::filesystem::path& file);

/// Reads UTF-8, Latin-1, or what a byte-order mark names. Returns UTF-8 with "\n" line ends and no
/// mark.
std::string read_text(const std::filesystem::path& file, std::uintmax_t most = kMostRasterBytes);

/// It is false if either does not exist.
inline bool is_same_file(const std::filesystem::path& a, const std::filesystem::path& b) {
  std::error_code ignored;
  return std::filesystem::equivalent(a, b, ignored);
}

/// Returns the extension in lower case, with its dot.
std::string extension_of(const std::filesystem::path& file);

/// A config is UTF-8, and can name no other path. Throws InputError for one that is not.
void require_utf8(const std::filesystem::path& path);

/// The path is relative if the two share a top-level folder, and absolute otherwise.
std::string path_from(const std::filesystem::path& folder, const std::filesystem::path& file);

}  // namespace bumpfit
