#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/text.hpp"

namespace bumpfit {

/// Walks the text of an OBJ, so that the reader and the writer see the same statements.
class ObjStatements {
 public:
  explicit ObjStatements(std::string_view text) : rest_(text) {}

  /// Moves to the next statement, which may be empty. Returns false at the end.
  bool next() {
    if (rest_.empty()) return false;
    const char* start = rest_.data();
    line_ = next_line_++;
    std::string_view last = take_line(rest_);
    std::string_view body = last;
    joined_.clear();
    while (continues(last) && !rest_.empty()) {
      joined_.append(last.substr(0, last.rfind('\\'))).append(" ");
      last = take_line(rest_);
      ++next_line_;
    }
    if (!joined_.empty()) body = joined_.append(last);
    raw_ = {start, last.data() + last.size()};
    const std::size_t hash = comment_start(body);
    comment_ = body.substr(hash);
    split_words(body.substr(0, hash), words_);
    keyword_ = words_.empty() ? std::string_view() : words_.front();
    if (!words_.empty()) words_.erase(words_.begin());
    return true;
  }

  [[nodiscard]] std::size_t line() const { return line_; }
  [[nodiscard]] std::string_view raw() const { return raw_; }  ///< Nothing is joined or cut.
  [[nodiscard]] std::string_view keyword() const { return keyword_; }
  [[nodiscard]] const std::vector<std::string_view>& arguments() const { return words_; }
  [[nodiscard]] std::string_view comment() const { return comment_; }  ///< It includes the #.

 private:
  /// Exporters write names such as Part#1 and "Material #25", so in a statement of names only a #
  /// between blanks starts a comment.
  static std::size_t comment_start(std::string_view body) {
    std::size_t hash = body.find('#');
    if (hash == std::string_view::npos) return body.size();
    const std::string_view keyword = trimmed(body).substr(0, trimmed(body).find_first_of(" \t"));
    if (keyword != "g" && keyword != "o" && keyword != "usemtl" && keyword != "mtllib") return hash;
    while (hash != std::string_view::npos && trimmed(body.substr(hash - 1, 3)) != "#")
      hash = body.find('#', hash + 1);
    return std::min(hash, body.size());
  }

  static bool continues(std::string_view line) {
    return trimmed(line).ends_with('\\') && line.find('#') == std::string_view::npos;
  }

  std::string_view rest_, raw_, keyword_, comment_;
  std::string joined_;
  std::vector<std::string_view> words_;
  std::size_t line_ = 0;
  std::size_t next_line_ = 1;
};

/// Appends a space and the number, with a decimal comma turned into a point. Returns the number
/// as appended. A comma at its end stays, since it then separates numbers.
inline std::string_view append_number(std::string& text, std::string_view number) {
  const std::size_t start = text.append(" ").size();
  text.append(number);
  const std::size_t comma = number.find(',');
  if (comma > 0 && comma < number.size() - 1) text[start + comma] = '.';
  return std::string_view(text).substr(start);
}

}  // namespace bumpfit
