#include "core/io/config/strict_json.hpp"

#include <algorithm>

namespace bumpfit {
namespace {

constexpr std::size_t kNone = std::string_view::npos;

/// Of the comment that `text` starts with, if any.
std::size_t comment_length(std::string_view text) {
  if (text.starts_with("//")) return std::min(text.find('\n'), text.size());
  if (!text.starts_with("/*")) return 0;
  const std::size_t end = text.find("*/", 2);
  return end == kNone ? text.size() : end + 2;
}

bool starts_a_needed_escape(std::string_view text) {
  if (text.starts_with("\\u"))
    return text.size() >= 6 &&
           text.substr(2, 4).find_first_not_of("0123456789abcdefABCDEF") == kNone;
  return text.starts_with("\\\\") || text.starts_with("\\\"") || text.starts_with("\\/");
}

/// Copies the string that `text` starts with, and returns its length there.
std::size_t copy_string(std::string_view text, bool is_path, std::string& out) {
  std::size_t i = 1;
  for (out += '"'; i < text.size() && text[i] != '"'; ++i) {
    out += text[i];
    if (text[i] != '\\' || i + 1 == text.size()) continue;
    out += is_path && !starts_a_needed_escape(text.substr(i)) ? '\\' : text[++i];
  }
  if (i < text.size()) out += text[i++];
  return i;
}

}  // namespace

std::string strict_json(std::string_view text) {
  std::string out;
  out.reserve(text.size());
  std::string_view last_string;
  char last = 0;
  std::size_t comma = kNone;  // in `out`, if it follows an item and nothing has followed it
  while (!text.empty()) {
    const char c = text[0];
    std::size_t length = c == ' ' || c == '\t' || c == '\n' ? 1 : comment_length(text);
    if (length > 0) {
      out += text.substr(0, length);
    } else if (c == '"') {
      const bool is_path =
          last == ':' && (last_string == R"("file")" || last_string == R"("target")" ||
                          last_string == R"("mask")");
      length = copy_string(text, is_path, out);
      last_string = text.substr(0, length);
      last = c;
      comma = kNone;
    } else {
      if ((c == ']' || c == '}') && comma != kNone) out[comma] = ' ';
      comma = c == ',' && last != '[' && last != '{' && last != ',' ? out.size() : kNone;
      out += last = c;
      length = 1;
    }
    text.remove_prefix(length);
  }
  return out;
}

}  // namespace bumpfit
