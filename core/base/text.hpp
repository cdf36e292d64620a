// These helpers for reading text ignore the locale, so a file reads the same everywhere.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace bumpfit {

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

std::string_view trimmed(std::string_view text);
std::string lowered(std::string_view text);

/// Removes the first line from `text` and returns it without its newline.
std::string_view take_line(std::string_view& text);

/// Replaces `words` by the parts of `text` between spaces and tabs.
void split_words(std::string_view text, std::vector<std::string_view>& words);

/// Returns nothing unless all of `text` is a finite number. Its decimal mark must be a point.
std::optional<double> parse_number(std::string_view text);

/// Returns nothing unless all of `text` is a decimal integer.
std::optional<long long> parse_integer(std::string_view text);

/// Puts a question mark for each byte of a control character, so that the text cannot steer a
/// terminal.
std::string plain_text(std::string_view text);

/// Quotes the text for a message, shortened and without control characters.
std::string in_quotes(std::string_view text);

/// Returns `did you mean "x"?` if a choice is close to `word`, or else the list of choices.
std::string suggestion(std::string_view word, std::span<const std::string_view> choices);

/// Refuses a word that a list of pairs of a word and its value lacks, with a suggestion.
template <class Pairs>
std::string unknown_word(std::string_view word, const Pairs& names) {
  std::vector<std::string_view> words(names.size());
  std::ranges::transform(names, words.begin(), &Pairs::value_type::first);
  return in_quotes(word) + " is unknown; " + suggestion(word, words);
}

}  // namespace bumpfit
