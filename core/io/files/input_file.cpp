#include "core/io/files/input_file.hpp"

#include <fmt/format.h>
#include <uniconv.h>
#include <unistr.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <memory>
#include <optional>
#include <system_error>

#include "core/base/errors.hpp"
#include "core/base/memory.hpp"
#include "core/base/text.hpp"

namespace bumpfit {
namespace {

namespace fs = std::filesystem;
using namespace std::string_view_literals;

std::string similar_file(const fs::path& file) {
  std::error_code error;
  std::vector<std::string> names;
  const fs::path folder = file.has_parent_path() ? file.parent_path() : ".";
  for (const auto& entry : fs::directory_iterator(folder, error)) {
    if (entry.is_regular_file(error)) names.push_back(entry.path().filename().string());
  }
  std::ranges::sort(names);
  const std::vector<std::string_view> choices(names.begin(), names.end());
  const std::string hint = suggestion(file.filename().string(), choices);
  return hint.ends_with('?') ? hint : "check the path";
}

void unify_line_ends(std::string& text) {
  if (text.find('\r') == std::string::npos) return;
  std::size_t kept = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const std::string_view rest = std::string_view(text).substr(i);
    // Writing "\r\n" through a Windows text stream gives "\r\r\n".
    if (rest.starts_with("\r\n") || rest.starts_with("\r\r\n")) continue;
    text[kept++] = text[i] == '\r' ? '\n' : text[i];
  }
  text.resize(kept);
}

struct TextEncoding {
  std::string_view mark;
  const char* name;
  std::string_view line_end;
};

/// A byte-order mark names its encoding. The last name is libunistring's for UTF-8 or Latin-1.
constexpr auto kTextEncodings =
    std::to_array<TextEncoding>({{"\xFF\xFE\0\0"sv, "UTF-32LE", "\n\0\0\0"sv},
                                 {"\0\0\xFE\xFF"sv, "UTF-32BE", "\0\0\0\n"sv},
                                 {"\xFF\xFE", "UTF-16LE", "\n\0"sv},
                                 {"\xFE\xFF", "UTF-16BE", "\0\n"sv},
                                 {"", "autodetect_utf8", "\n"}});

/// Returns nothing if the bytes are damaged.
std::optional<std::string> to_text(std::string bytes, bool is_whole_file) {
  const auto& [mark, encoding, line_end] = *std::ranges::find_if(
      kTextEncodings, [&](const TextEncoding& known) { return bytes.starts_with(known.mark); });
  // libunistring silently drops an unfinished last character, so one more is put after it.
  if (is_whole_file) bytes += line_end;
  std::size_t size = 0;
  const std::unique_ptr<std::uint8_t, decltype(&std::free)> utf8(
      u8_conv_from_encoding(encoding, iconveh_error, bytes.data(), bytes.size(), nullptr, nullptr,
                            &size),
      std::free);
  if (!utf8 && errno == ENOMEM) throw std::bad_alloc();
  if (!utf8) return std::nullopt;
  std::string_view text(reinterpret_cast<const char*>(utf8.get()), size);
  if (is_whole_file && !text.ends_with('\n')) return std::nullopt;
  text.remove_suffix(is_whole_file ? 1 : 0);
  while (text.starts_with("\uFEFF")) text.remove_prefix("\uFEFF"sv.size());
  unify_line_ends(bytes.assign(text));
  return bytes;
}

}  // namespace

std::string read_bytes(const fs::path& file, std::uintmax_t most) {
  std::error_code error;
  if (fs::is_directory(file, error)) throw InputError(file, "is a folder; name a file");
  std::ifstream stream(file, std::ios::binary);
  if (!stream) {
    const int cause = errno;
    throw InputError(file, cause == ENOENT ? "no such file; " + similar_file(file)
                                           : std::generic_category().message(cause));
  }
  std::string bytes;
  const auto refuse_length = [&](std::uintmax_t size) {
    if (size > most)
      throw InputError(file,
                       fmt::format("is longer than {} GiB, the limit for its kind", most >> 30U));
  };
  if (const auto size = fs::file_size(file, error); !error) {
    refuse_length(size);
    require_memory(static_cast<double>(size), file.string());
    bytes.reserve(size + sizeof(char32_t));  // This leaves room for to_text's line end.
  }
  constexpr std::size_t kBlockBytes = 1 << 16;  // One read of this size empties a pipe's buffer.
  std::array<char, kBlockBytes> block{};
  while (stream.read(block.data(), block.size()) || stream.gcount() > 0) {
    bytes.append(block.data(), stream.gcount());
    refuse_length(bytes.size());
  }
  if (stream.bad()) throw InputError(file, "could not be read to its end");
  return bytes;
}

std::string first_bytes(const fs::path& file) {
  std::error_code error;
  if (fs::is_fifo(file, error)) return {};
  std::string start(kHeadBytes, '\0');
  std::ifstream stream(file, std::ios::binary);
  stream.read(start.data(), static_cast<std::streamsize>(start.size()));
  start.resize(stream.gcount());
  return start;
}

std::string first_text(const fs::path& file) {
  return to_text(first_bytes(file), false).value_or("");
}

std::string read_text(const fs::path& file, std::uintmax_t most) {
  constexpr const char* kBinary =
      "is a binary file, or UTF-16 without a byte-order mark; text is needed here, such as UTF-8";
  std::error_code error;
  const bool is_too_long = fs::file_size(file, error) > most && !error;
  // No text has this many zeros in a row, so a huge binary file is refused before it is read.
  if (!is_too_long && first_bytes(file).find("\0\0\0\0"sv) != std::string::npos)
    throw BinaryFileError(file, kBinary);
  std::optional<std::string> decoded = to_text(read_bytes(file, most), true);
  if (!decoded) throw InputError(file, "is damaged text; save it again as UTF-8");
  std::string text = std::move(*decoded);
  // DOS ends a text with 0x1A, and ZBrush with one 0. A run of zeros is a file that was cut off.
  if (text.ends_with('\x1A') || text.ends_with('\0')) text.pop_back();
  if (text.find('\0') != std::string::npos) throw BinaryFileError(file, kBinary);
  return text;
}

std::string extension_of(const fs::path& file) { return lowered(file.extension().string()); }

void require_utf8(const fs::path& path) {
  const std::string& name = path.native();
  if (u8_check(reinterpret_cast<const std::uint8_t*>(name.data()), name.size()) == nullptr) return;
  throw InputError(to_text(name, false).value_or(""),
                   "this name is not UTF-8, so no config or result could hold it; rename it");
}

std::string path_from(const fs::path& folder, const fs::path& file) {
  const fs::path from = fs::weakly_canonical(fs::absolute(folder));
  const fs::path to = fs::weakly_canonical(fs::absolute(file).parent_path()) / file.filename();
  const bool related =
      from.has_relative_path() && *from.relative_path().begin() == *to.relative_path().begin();
  return (related ? to.lexically_relative(from) : to).generic_string();
}

}  // namespace bumpfit
