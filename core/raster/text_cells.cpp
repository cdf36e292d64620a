#include "core/raster/text_cells.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "core/support/text.hpp"

namespace bumpfit {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// Removes `mark` from the digits before the decimal mark, if it stands between groups of three.
bool remove_grouping(std::string& number, char mark, char decimal_mark) {
  const std::size_t first = number.find(mark);
  if (first == std::string::npos) return true;
  const std::size_t start = number.find_first_not_of("+-");
  const std::size_t end = std::min(number.find(decimal_mark), number.size());
  if (first == start || first > start + 3 || first > end || number[start] == '0') return false;
  if ((end - first) % 4 != 0 || number.find(mark, end) != std::string::npos) return false;
  for (std::size_t i = first; i < end; ++i) {
    if ((i - first) % 4 == 0 ? number[i] != mark : !is_digit(number[i])) return false;
  }
  std::erase(number, mark);
  return true;
}

}  // namespace

Cells split_cells(std::string_view line, char delimiter) {
  Cells cells;
  if (delimiter == ' ') {
    split_words(line, cells);
  } else {
    bool in_quotes = false;
    std::size_t start = 0;
    for (std::size_t i = 0; i <= line.size(); ++i) {
      if (i < line.size() && line[i] == '"') in_quotes = !in_quotes;
      if (i < line.size() && (in_quotes || line[i] != delimiter)) continue;
      cells.push_back(trimmed(line.substr(start, i - start)));
      start = i + 1;
    }
  }
  for (std::string_view& cell : cells) {
    if (cell.size() >= 2 && cell.front() == '"' && cell.back() == '"') {
      cell = trimmed(cell.substr(1, cell.size() - 2));
    }
  }
  return cells;
}

char guess_delimiter(std::string_view line) {
  // A comma may be a decimal mark, so it is the delimiter only if nothing else will do.
  char best = ',';
  double best_share = 0;
  for (const char delimiter : {'\t', ';', '|', ' ', ','}) {
    const Cells cells = split_cells(line, delimiter);
    const auto readable = std::ranges::count_if(cells, [](auto cell) { return !is_text(cell); });
    const double share = static_cast<double>(readable) / static_cast<double>(cells.size());
    if (cells.size() > 1 && share > best_share) {
      best = delimiter;
      best_share = share;
    }
  }
  return best;
}

bool is_missing(std::string_view cell) {
  constexpr std::array<std::string_view, 8> kWords = {"",    "nan",  "-nan", "na",
                                                      "n/a", "#n/a", "null", "none"};
  if (cell.size() > 4 || (!cell.empty() && is_digit(cell.back()))) return false;
  return std::ranges::find(kWords, lowered(cell)) != kWords.end();
}

std::optional<double> cell_number(std::string_view cell, char decimal_mark) {
  const char other = decimal_mark == '.' ? ',' : '.';
  constexpr std::string_view kMinusSign = "\xE2\x88\x92";
  std::string number(cell);
  if (number.starts_with(kMinusSign)) number.replace(0, kMinusSign.size(), 1, '-');
  if (number.ends_with(',') || !remove_grouping(number, other, decimal_mark)) return std::nullopt;
  std::ranges::replace(number, decimal_mark, '.');
  return parse_number(number);
}

bool is_text(std::string_view cell) {
  return !is_missing(cell) && !cell_number(cell, '.') && !cell_number(cell, ',');
}

}  // namespace bumpfit
