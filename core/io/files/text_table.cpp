#include "core/io/files/text_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/base/errors.hpp"
#include "core/base/text.hpp"
#include "core/io/files/input_file.hpp"

namespace bumpfit {
namespace {

std::size_t count_numbers(const Cells& cells) {
  return std::ranges::count_if(cells,
                               [](auto cell) { return !is_text(cell) && !is_missing(cell); });
}

std::vector<std::string> names_of(const Cells& header, char delimiter) {
  std::vector<std::string> names;
  for (const std::string_view cell : header) {
    const std::size_t unit = cell.find_first_of("([");
    if (unit == 0 && delimiter == ' ') continue;
    std::string name = lowered(trimmed(cell.substr(0, unit)));
    std::ranges::replace(name, ' ', '_');
    names.push_back(name);
  }
  // Surveyors have their own words for the axes.
  if (std::ranges::count(names, "x") + std::ranges::count(names, "y") > 0) return names;
  for (std::string& name : names) {
    if (name == "easting" || name == "east") name = "x";
    if (name == "northing" || name == "north") name = "y";
  }
  return names;
}

bool has_coordinates(const std::vector<std::string>& names) {
  return std::ranges::count(names, "x") > 0 && std::ranges::count(names, "y") > 0;
}

}  // namespace

TextTable::TextTable(std::string_view text, std::filesystem::path file,
                     std::optional<char> decimal_mark)
    : file_(std::move(file)), rows_(content_lines(text)) {
  if (!rows_.empty()) delimiter_ = guess_delimiter(typical_line(rows_).text);
  const auto cells = [&](const Line& line) { return split_cells(line.text, delimiter_); };
  std::erase_if(rows_, [&](const Line& line) {
    return line.text.find_first_not_of(",;|\t \"") == std::string_view::npos;
  });
  // The rows start under the line that names x and y, or else at the first that is mostly numbers.
  auto first = std::ranges::find_if(rows_, [&](const Line& line) {
    const Cells row = cells(line);
    const std::size_t numbers = count_numbers(row);
    const auto words = static_cast<std::size_t>(std::ranges::count_if(row, is_text));
    return has_coordinates(names_of(row, delimiter_)) ||
           (row.size() > 1 && numbers > 0 && numbers >= words);
  });
  if (first != rows_.end() && has_coordinates(names_of(cells(*first), delimiter_))) ++first;
  // Some programs state the number of rows on a line of its own.
  if (first != rows_.end() && parse_integer(trimmed(first->text)) == rows_.end() - first - 1)
    first = rows_.erase(first);
  if (first == rows_.end()) throw InputError(file_, "has no rows of numbers");
  if (first != rows_.begin()) {
    const std::vector<std::string> above = names_of(cells(*std::prev(first)), delimiter_);
    if (has_coordinates(above)) names_ = above;
    // Columns under other names could be anything, and in any order.
    if (names_.empty() && std::ranges::count(above, "") == 0 &&
        above.size() == cells(*first).size()) {
      throw InputError(file_, std::prev(first)->number,
                       "the header names no columns x and y; rename them, or start the line with # "
                       "if they come first");
    }
  }
  rows_.erase(rows_.begin(), first);
  width_ = names_.empty() ? cells(rows_.front()).size() : names_.size();
  for (const std::string& name : names_) {
    if (!name.empty() && std::ranges::count(names_, name) > 1)
      throw InputError(file_, fmt::format("has two columns named {}; remove one", in_quotes(name)));
  }
  const auto has_entry_in = [&](std::size_t k) {
    return std::ranges::any_of(
        rows_, [&](const Line& line) { return cells(line).size() > k && !cells(line)[k].empty(); });
  };
  while (names_.empty() && width_ > 0 && !has_entry_in(width_ - 1)) --width_;
  decimal_mark_ = decimal_mark ? *decimal_mark : find_decimal_mark(rows_, delimiter_, file_);
}

std::optional<std::size_t> TextTable::column(std::string_view name) const {
  const auto found = std::ranges::find(names_, name);
  return found != names_.end() ? std::optional<std::size_t>(found - names_.begin()) : std::nullopt;
}

std::vector<double> TextTable::read(const Line& row, std::span<const std::size_t> columns) const {
  Cells cells = split_cells(row.text, delimiter_);
  for (const std::string_view cell : cells) refuse_total(cell, row, file_);
  while (cells.size() > width_ && cells.back().empty()) cells.pop_back();
  // Between blanks there is no telling which cell is absent.
  if (cells.size() > width_ || (cells.size() < width_ && (delimiter_ == ' ' || names_.empty()))) {
    throw InputError(file_, row.number,
                     fmt::format("has {} cells, but the table has {} columns; correct the row, or "
                                 "start it with # if it is a comment",
                                 cells.size(), width_));
  }
  cells.resize(width_);
  std::vector<double> numbers;
  for (const std::size_t k : columns) {
    const std::optional<double> value =
        is_missing(cells[k]) ? NAN : cell_number(cells[k], decimal_mark_);
    if (!value) {
      throw InputError(
          file_, row.number,
          fmt::format("{} in column {} is not a finite number with the decimal mark \"{}\"",
                      in_quotes(cells[k]), k + 1, decimal_mark_));
    }
    numbers.push_back(*value);
  }
  return numbers;
}

bool names_coordinates(std::string_view text) {
  for (const Line& line : content_lines(text.substr(0, kHeadBytes))) {
    for (const char delimiter : {',', ';', '\t', '|', ' '}) {
      const Cells cells = split_cells(line.text, delimiter);
      const std::vector<std::string> names = names_of(cells, delimiter);
      // A title may mention the axes too.
      const bool is_header = delimiter != ' ' || (!names.empty() && names.front() == "x");
      if (has_coordinates(names) && is_header && count_numbers(cells) == 0) return true;
    }
  }
  return false;
}

}  // namespace bumpfit
