#include "core/support/input_file.hpp"

#include <fmt/format.h>
#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <optional>
#include <system_error>

#include "core/support/errors.hpp"
#include "core/support/memory.hpp"
#include "core/support/text.hpp"

namespace bumpfit {
namespace {

namespace fs = std::filesystem;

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

std::optional<std::string> to_utf8(std::string_view bytes, const char* encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) return std::nullopt;
  std::string text(2 * bytes.size(), '\0');
  char* in = const_cast<char*>(bytes.data());  // iconv only reads it
  char* out = text.data();
  std::size_t in_left = bytes.size();
  std::size_t out_left = text.size();
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  if (in_left > 0) return std::nullopt;
  text.resize(text.size() - out_left);
  return text;
}

/// By its mark, or by the zero bytes of its first two letters.
const char* utf16_encoding(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xFE")) return "UTF-16LE";
  if (bytes.starts_with("\xFE\xFF")) return "UTF-16BE";
  if (bytes.size() < 4) return nullptr;
  if (bytes[0] != 0 && bytes[1] == 0 && bytes[3] == 0) return "UTF-16LE";
  if (bytes[0] == 0 && bytes[1] != 0 && bytes[2] == 0) return "UTF-16BE";
  return nullptr;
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
    bytes.reserve(size);
  }
  std::array<char, 1 << 16> block{};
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
  std::string start(4096, '\0');
  std::ifstream stream(file, std::ios::binary);
  stream.read(start.data(), static_cast<std::streamsize>(start.size()));
  start.resize(stream.gcount());
  return start;
}

std::string read_text(const fs::path& file, std::uintmax_t most) {
  constexpr const char* kBinary = "is a binary file, but text is needed here";
  std::error_code error;
  const bool is_too_long = fs::file_size(file, error) > most && !error;
  if (!is_too_long && first_bytes(file).find(std::string(4, '\0')) != std::string::npos)
    throw InputError(file, kBinary);
  std::string text = read_bytes(file, most);
  if (const char* encoding = utf16_encoding(text)) {
    std::optional<std::string> decoded = to_utf8(text, encoding);
    if (!decoded) throw InputError(file, "is damaged UTF-16; save it again as UTF-8");
    text = std::move(*decoded);
  } else if (std::ranges::any_of(text, [](unsigned char c) { return c > 0x7F; }) &&
             !to_utf8(text, "UTF-8")) {
    text = to_utf8(text, "ISO-8859-1").value_or(text);
  }
  while (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  // DOS ends a text with 0x1A, and ZBrush with one 0. A run of zeros is a file that was cut off.
  if (text.ends_with('\x1A') || text.ends_with('\0')) text.pop_back();
  if (text.find('\0') != std::string::npos) throw InputError(file, kBinary);
  unify_line_ends(text);
  return text;
}

std::string extension_of(const fs::path& file) { return lowered(file.extension().string()); }

std::string path_from(const fs::path& folder, const fs::path& file) {
  const fs::path from = fs::weakly_canonical(fs::absolute(folder));
  const fs::path to = fs::weakly_canonical(fs::absolute(file).parent_path()) / file.filename();
  const bool related =
      from.has_relative_path() && *from.relative_path().begin() == *to.relative_path().begin();
  return (related ? to.lexically_relative(from) : to).generic_string();
}

}  // namespace bumpfit
