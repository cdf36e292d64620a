#include "core/io/files/text_table.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/errors.hpp"
#include "core/base/groups.hpp"
#include "core/base/text.hpp"
#include "core/base/unit_names.hpp"
#include "core/io/files/input_file.hpp"

namespace bumpfit {
namespace {

std::size_t count_numbers(const Cells& cells) {
  return std::ranges::count_if(cells,
                               [](auto cell) { return !is_text(cell) && !is_missing(cell); });
}

struct Header {
  std::vector<std::string> names, units;
  bool is_geographic = false;

  [[nodiscard]] bool has(std::string_view name) const {
    return std::ranges::count(names, name) > 0;
  }
  [[nodiscard]] bool has_coordinates() const { return has("x") && has("y"); }
};

bool is_known_unit(std::string_view word) {
  return metres_in(word) || is_degrees(word) || lowered(word) == "rad";
}

/// Splits "z (um)", "z [um]", "z/um", "z_um" or "z in um" into the name and the unit.
std::pair<std::string_view, std::string_view> split_unit(std::string_view cell) {
  // East Asian keyboards type full-width parentheses.
  constexpr std::string_view kWideOpen = "\uFF08";
  const std::size_t wide = cell.find(kWideOpen);
  if (const std::size_t open = std::min(cell.find_first_of("(["), wide);
      open != std::string_view::npos) {
    const std::string_view rest = cell.substr(open + (open == wide ? kWideOpen.size() : 1));
    const std::string_view unit =
        trimmed(rest.substr(0, std::min(rest.find_first_of(")]"), rest.find("\uFF09"))));
    return {cell.substr(0, open), unit == "-" ? "" : unit};
  }
  const std::size_t mark = cell.find_last_of("_/ ");
  if (mark == std::string_view::npos || !is_known_unit(cell.substr(mark + 1))) return {cell, ""};
  std::string_view name = trimmed(cell.substr(0, mark));
  if (name.ends_with(" in")) name.remove_suffix(3);
  if (name.ends_with('/')) name.remove_suffix(1);
  return {name, cell.substr(mark + 1)};
}

Header header_of(const Cells& cells, char delimiter) {
  Header header;
  for (const std::string_view cell : cells) {
    const auto [word, unit] = split_unit(cell);
    if (word.empty() && delimiter == ' ') {
      if (!header.units.empty()) header.units.back() = unit;
      continue;
    }
    std::string name = lowered(trimmed(word));
    std::ranges::replace(name, ' ', '_');
    header.names.push_back(name);
    header.units.emplace_back(unit);
  }
  // Surveyors have their own words for the axes.
  if (header.has("x") || header.has("y")) return header;
  for (std::string& name : header.names) {
    if (name == "easting" || name == "east") name = "x";
    if (name == "northing" || name == "north") name = "y";
  }
  if (header.has("x") || header.has("y")) return header;
  for (std::string& name : header.names) {
    if (name == "longitude" || name == "lon" || name == "long" || name == "lng") name = "x";
    if (name == "latitude" || name == "lat") name = "y";
  }
  header.is_geographic = header.has_coordinates();
  return header;
}

/// NumPy writes a header as a comment. Its units count if it names x and y in their usual places.
Header commented_header(std::string_view text, const Line& first_row, char delimiter) {
  std::string_view line;
  for (std::size_t number = 1; number < first_row.number; ++number) {
    if (const std::string_view next = trimmed(take_line(text)); !next.empty()) line = next;
  }
  line.remove_prefix(std::min(line.find_first_not_of("#%/ "), line.size()));
  for (const char between : {delimiter, ',', ' '}) {
    Header header = header_of(split_cells(line, between), between);
    if (header.names.size() > 1 && header.names[0] == "x" && header.names[1] == "y") return header;
  }
  return {};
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
    return header_of(row, delimiter_).has_coordinates() ||
           (row.size() > 1 && numbers > 0 && numbers >= words);
  });
  if (first != rows_.end() && header_of(cells(*first), delimiter_).has_coordinates()) ++first;
  // Instruments put the units on a line of their own, under the names.
  Cells unit_row;
  if (first != rows_.begin() && first != rows_.end() &&
      std::ranges::all_of(cells(*first), [](std::string_view cell) {
        return cell.empty() || cell == "-" || cell.starts_with('(') || cell.starts_with('[') ||
               is_known_unit(cell);
      })) {
    unit_row = cells(*first);
    first = rows_.erase(first);
  }
  // Some programs state the number of rows on a line of its own.
  if (first != rows_.end() && parse_integer(trimmed(first->text)) == rows_.end() - first - 1)
    first = rows_.erase(first);
  if (first == rows_.end()) throw InputError(file_, "has no rows of numbers");
  Header header = commented_header(text, *first, delimiter_);
  if (first != rows_.begin()) {
    const Header named = header_of(cells(*std::prev(first)), delimiter_);
    const std::vector<std::string>& above = named.names;
    if (named.has_coordinates()) names_ = (header = named).names;
    // Columns under other names could be anything, and in any order.
    if (names_.empty() && std::ranges::count(above, "") == 0 &&
        above.size() == cells(*first).size()) {
      throw InputError(file_, std::prev(first)->number,
                       "the header names no columns x and y; rename them, or start the line with # "
                       "if they come first");
    }
  }
  units_ = std::move(header.units);
  is_geographic_ = header.is_geographic;
  for (std::size_t k = 0; k < std::min(unit_row.size(), units_.size()); ++k) {
    if (units_[k].empty())
      units_[k] = is_known_unit(unit_row[k]) ? unit_row[k] : split_unit(unit_row[k]).second;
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
  return mapped(columns,
                [&](std::size_t k) { return read_cell(cells, k, decimal_mark_, row, file_); });
}

bool is_degrees(std::string_view unit) {
  const std::string word = lowered(unit);
  return word.starts_with("deg") || word.starts_with("\u00B0") || word == "dd" ||
         word == "decimal degrees";
}

bool names_coordinates(std::string_view text) {
  for (const Line& line : content_lines(text.substr(0, kHeadBytes))) {
    for (const char delimiter : {',', ';', '\t', '|', ' '}) {
      const Cells cells = split_cells(line.text, delimiter);
      const Header header = header_of(cells, delimiter);
      // A title may mention the axes too.
      const bool is_header = delimiter != ' ' ||
                             (!header.names.empty() && header.names[0] == "x") ||
                             (header.is_geographic && header.names[0] == "y");
      if (header.has_coordinates() && is_header && count_numbers(cells) == 0) return true;
    }
  }
  return false;
}

}  // namespace bumpfit
