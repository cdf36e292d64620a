#include "core/base/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numeric>

namespace bumpfit {
namespace {

bool is_blank(char c) { return c == ' ' || c == '\t'; }

template <class Number>
std::optional<Number> parse_whole(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

std::string lowered(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return result;
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

void split_words(std::string_view text, std::vector<std::string_view>& words) {
  words.clear();
  for (std::size_t i = 0; i < text.size(); ++i) {
    const std::size_t first = i;
    while (i < text.size() && !is_blank(text[i])) ++i;
    if (i > first) words.push_back(text.substr(first, i - first));
  }
}

std::optional<double> parse_number(std::string_view text) {
  const std::optional<double> value = parse_whole<double>(text);
  return value && std::isfinite(*value) ? value : std::nullopt;
}

std::optional<long long> parse_integer(std::string_view text) {
  return parse_whole<long long>(text);
}

std::string plain_text(std::string_view text) {
  std::string plain(text);
  for (std::size_t i = 0; i < plain.size(); ++i) {
    const auto byte = static_cast<unsigned char>(plain[i]);
    const bool is_wide_control = i > 0 && plain[i - 1] == '\xC2' && byte >= 0x80 && byte < 0xA0;
    if (is_wide_control) plain[i - 1] = '?';
    if (is_wide_control || byte < ' ' || byte == 0x7F) plain[i] = '?';
  }
  return plain;
}

std::string in_quotes(std::string_view text) {
  constexpr std::size_t kLongest = 60;  // This leaves a terminal's line room for the message.
  std::size_t size = std::min(text.size(), kLongest);
  // The cut must not fall inside a UTF-8 character.
  while (size > 0 && size < text.size() && (text[size] & 0xC0) == 0x80) --size;
  return fmt::format("\"{}{}\"", plain_text(text.substr(0, size)), size < text.size() ? "..." : "");
}

std::string suggestion(std::string_view word, std::span<const std::string_view> choices) {
  constexpr std::size_t kShortestWord = 3;    // Anything shorter resembles too many choices.
  constexpr std::size_t kTypoEdits = 2;       // Swapping two letters takes two edits.
  constexpr std::size_t kLettersPerEdit = 3;  // A long word is still recognisable with more.
  const std::string plain = lowered(trimmed(word));
  const auto distance = [&](std::string_view choice) {
    const bool shares_start = std::min(plain.size(), choice.size()) >= kShortestWord &&
                              (choice.starts_with(plain) || plain.starts_with(choice));
    return std::min(edit_distance(plain, choice), shares_start ? kTypoEdits : SIZE_MAX);
  };
  const auto best = std::ranges::min_element(choices, {}, distance);
  const std::size_t allowed =
      plain.size() < kShortestWord ? 0 : std::max(kTypoEdits, plain.size() / kLettersPerEdit);
  if (best != choices.end() && distance(*best) <= allowed) {
    return fmt::format("did you mean {}?", in_quotes(*best));
  }
  return fmt::format("use one of: {}", fmt::join(choices, ", "));
}

}  // namespace bumpfit
