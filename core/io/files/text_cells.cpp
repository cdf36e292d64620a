#include "core/io/files/text_cells.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <string>

#include "core/base/errors.hpp"
#include "core/base/text.hpp"

namespace bumpfit {
namespace {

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

/// The errors are #N/A, #DIV/0!, #NAME?, their translations, and the #### of a narrow column.
bool starts_with_spreadsheet_error(std::string_view line) {
  const std::string_view cell = line.substr(0, line.find_first_of(",;|\t \""));
  const bool is_all_hashes = cell.find_first_not_of('#') == std::string_view::npos;
  const std::string_view rest = line.substr(cell.size());
  if (is_all_hashes) return cell.size() > 2 && !rest.empty() && rest[0] != ' ';
  return std::ranges::none_of(cell, [](char c) { return c >= 'a' && c <= 'z'; }) &&
         (cell.ends_with('!') || cell.ends_with('?') || cell.starts_with("#N/") || cell == "#NV");
}

bool is_comment(std::string_view line) {
  if (line.starts_with('"')) line.remove_prefix(1);
  if (line.starts_with('#')) return !starts_with_spreadsheet_error(line);
  return line.starts_with('%') || line.starts_with("//");
}

}  // namespace

std::vector<Line> content_lines(std::string_view text) {
  std::vector<Line> lines;
  for (std::size_t number = 1; !text.empty(); ++number) {
    std::string_view line = take_line(text);
    // CloudCompare writes its header as a comment.
    if (line.size() > 4 && line.starts_with("//X") && line[4] == 'Y') line.remove_prefix(2);
    const bool is_blank = line.find_first_not_of(' ') == std::string_view::npos;
    if (!is_blank && !is_comment(trimmed(line))) lines.push_back({number, line});
  }
  return lines;
}

Line typical_line(std::span<const Line> lines) {
  const auto digits = [](const Line& line) { return std::ranges::count_if(line.text, is_digit); };
  const auto later = lines.subspan(lines.size() / 2);
  return *std::ranges::max_element(later, {}, digits);
}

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

std::optional<double> number_with_either_mark(std::string_view word) {
  const std::size_t comma = word.find(',');
  return comma == std::string_view::npos ? parse_number(word)
                                         : parse_number(std::string(word).replace(comma, 1, "."));
}

double read_cell(const Cells& cells, std::size_t k, char decimal_mark, const Line& row,
                 const std::filesystem::path& file) {
  if (const auto value = is_missing(cells[k]) ? NAN : cell_number(cells[k], decimal_mark))
    return *value;
  throw InputError(file, row.number,
                   fmt::format("{} in column {} is not a finite number with the decimal mark "
                               "\"{}\"; leave a cell empty if its value is missing",
                               in_quotes(cells[k]), k + 1, decimal_mark));
}

bool is_text(std::string_view cell) {
  return !is_missing(cell) && !cell_number(cell, '.') && !cell_number(cell, ',');
}

bool is_failed_number(std::string_view cell) {
  const std::string word = lowered(cell.substr(cell.starts_with('-') ? 1 : 0));
  return word == "inf" || word == "infinity" ||
         (cell.starts_with('#') && !is_missing(cell) && starts_with_spreadsheet_error(cell));
}

bool is_total(std::string_view cell) {
  constexpr auto kLabels = std::to_array<std::string_view>(
      {"total",   "totals",         "grand total", "subtotal",   "sum",
       "mean",    "average",        "avg",         "median",     "summe",
       "gesamt",  "gesamtergebnis", "ergebnis",    "mittelwert", "somme",
       "moyenne", "totale",         "totaal",      "suma",       "promedio"});
  if (cell.empty() || is_digit(cell.back())) return false;
  return std::ranges::count(kLabels, lowered(trimmed(cell.substr(0, cell.find(':'))))) > 0;
}

void refuse_total(std::string_view cell, const Line& row, const std::filesystem::path& file) {
  if (!is_total(cell)) return;
  throw InputError(
      file, row.number,
      fmt::format("the row {} sums up the others; remove it, or start it with #", in_quotes(cell)));
}

char find_decimal_mark(std::span<const Line> lines, char delimiter,
                       const std::filesystem::path& file) {
  std::optional<Line> doubtful;
  for (const Line& line : lines) {
    for (const std::string_view cell : split_cells(line.text, delimiter)) {
      if (cell.find_first_of(".,") == std::string_view::npos) continue;
      const bool with_point = cell_number(cell, '.').has_value();
      if (with_point != cell_number(cell, ',').has_value()) return with_point ? '.' : ',';
      const bool is_doubtful = delimiter == ';' || cell.find(',') != std::string_view::npos;
      if (with_point && is_doubtful && !doubtful) doubtful = {line.number, cell};
    }
  }
  if (!doubtful) return '.';
  throw InputError(
      file, doubtful->number,
      fmt::format("{} may have decimals or a thousands separator; say which mark is "
                  "decimal with \"decimal\": \".\" or \",\" beside the file's name in the config",
                  in_quotes(doubtful->text)));
}

}  // namespace bumpfit
