// Finds the matrix in a text file as spreadsheets, instruments and data frames write it.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "core/raster/formats.hpp"
#include "core/raster/text_cells.hpp"
#include "core/support/text.hpp"

namespace bumpfit {
namespace {

struct Line {
  std::size_t number;
  std::string_view text;
};

/// As #N/A, #DIV/0!, #NAME? and their translations are, and the #### of a narrow column.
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

std::vector<Line> content_lines(std::string_view text) {
  std::vector<Line> lines;
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = take_line(text);
    const bool is_blank = line.find_first_not_of(' ') == std::string_view::npos;
    if (!is_blank && !is_comment(trimmed(line))) lines.push_back({number, line});
  }
  return lines;
}

bool counts_up(std::span<const std::string_view> cells) {
  const double first = cells.size() < 3 ? -1 : parse_number(cells[0]).value_or(-1);
  for (std::size_t k = 0; k < cells.size(); ++k) {
    if (parse_number(cells[k]) != first + static_cast<double>(k)) return false;
  }
  return first == 0 || first == 1;
}

/// As coordinates do, to the few digits that they are printed with.
bool runs_evenly(std::span<const std::string_view> cells) {
  if (cells.size() < 3) return false;
  const auto number = [&](std::size_t k) {
    return cell_number(cells[k], '.').value_or(cell_number(cells[k], ',').value_or(NAN));
  };
  const double step =
      (number(cells.size() - 1) - number(0)) / static_cast<double>(cells.size() - 1);
  for (std::size_t k = 1; k < cells.size(); ++k) {
    if (!(std::abs(number(k) - number(k - 1) - step) < 0.02 * std::abs(step))) return false;
  }
  return true;
}

bool is_failed_number(std::string_view cell) {
  const std::string word = lowered(cell.substr(cell.starts_with('-') ? 1 : 0));
  return word == "inf" || word == "infinity" ||
         (cell.starts_with('#') && !is_missing(cell) && starts_with_spreadsheet_error(cell));
}

class MatrixReader {
 public:
  MatrixReader(std::string_view text, const std::filesystem::path& file, Notes& notes)
      : file_(file), notes_(notes), lines_(content_lines(text)) {}

  Raster read(std::optional<char> decimal_mark) {
    if (lines_.empty()) throw InputError(file_, "is empty; a height map has rows of numbers");
    // Titles are short and rows are long, so the longest line is a row or their header.
    const auto digits = [](const Line& line) {
      return std::ranges::count_if(line.text, [](char c) { return c >= '0' && c <= '9'; });
    };
    const auto later = std::span(lines_).subspan(lines_.size() / 2);
    const Line typical = *std::ranges::max_element(later, {}, digits);
    delimiter_ = guess_delimiter(typical.text);
    width_ = cells(typical).size();
    skip_headers();
    find_columns();
    return read_values(decimal_mark ? *decimal_mark : find_decimal_mark());
  }

 private:
  [[nodiscard]] Cells cells(const Line& line) const { return split_cells(line.text, delimiter_); }

  [[nodiscard]] static std::size_t filled_cells(const Cells& row) {
    return row.size() - static_cast<std::size_t>(std::ranges::count(row, ""));
  }
  [[nodiscard]] static bool is_empty(const Cells& row) { return filled_cells(row) == 0; }

  /// A line with a few words among its numbers is a row with a mistake, not a header.
  [[nodiscard]] bool is_header(const Cells& row) const {
    const auto words = static_cast<std::size_t>(std::ranges::count_if(row, is_text));
    const std::size_t filled = filled_cells(row);
    if (std::ranges::any_of(row, is_failed_number)) return false;
    return words > 0 && (2 * words > filled || 2 * filled <= width_ || 2 * row.size() <= width_);
  }

  void skip_headers() {
    std::size_t first = 0;
    bool follows_title = false;
    for (std::size_t i = 0; i < lines_.size(); ++i) {
      const Cells row = cells(lines_[i]);
      if (is_header(row) || (is_empty(row) && follows_title)) {
        // An empty row sets a title apart, but under column names it is a row of missing heights.
        follows_title = 2 * filled_cells(row) <= width_;
        first = i + 1;
      } else if (!is_empty(row)) {
        // Columns labelled by number or coordinate leave the cell above the row labels empty.
        if (row[0].empty() && runs_evenly(std::span(row).subspan(1))) first = i + 1;
        break;
      }
    }
    if (first == lines_.size()) throw InputError(file_, "has no rows of numbers");
    for (const Line& line : std::span(lines_).first(first)) refuse_other_layouts(line);
    if (first > 0) {
      header_ = cells(lines_[first - 1]);
      notes_.remarks.push_back(fmt::format("{}: the matrix starts on line {}, below a header",
                                           file_.string(), lines_[first].number));
    }
    lines_.erase(lines_.begin(), lines_.begin() + static_cast<std::ptrdiff_t>(first));
  }

  void refuse_other_layouts(const Line& line) const {
    const Cells row = cells(line);
    if (lowered(trimmed(line.text)).starts_with("ncols")) {
      throw InputError(file_, line.number,
                       "this is an ESRI grid; remove its header, and give its cell size, corner "
                       "and marker as \"spacing\", \"origin\" and \"nodata\"");
    }
    if (row.size() >= 3 && lowered(row[0]) == "x" && lowered(row[1]) == "y") {
      throw InputError(
          file_, line.number,
          "this is a list of points, not a matrix; save it as an OBJ of \"v x y z\" lines");
    }
  }

  /// Leaves out a column of row labels, and the cell after a delimiter that ends every row.
  void find_columns() {
    bool all_labelled = true;
    bool all_end_empty = true;
    for (const Line& line : lines_) {
      const Cells row = cells(line);
      if (row.size() != width_) {
        throw InputError(file_, line.number,
                         fmt::format("has {} cell{}, but other rows have {}; complete the row, or "
                                     "start it with # if it is a comment",
                                     row.size(), row.size() == 1 ? "" : "s", width_));
      }
      all_labelled = all_labelled && is_text(row.front());
      all_end_empty = all_end_empty && row.back().empty();
    }
    end_column_ = all_end_empty ? width_ - 1 : width_;
    const bool header_skips_one = header_.size() >= end_column_ && header_.size() > 1 &&
                                  header_[0].empty() && !header_[1].empty();
    const bool header_is_short = header_.size() + 1 == end_column_ && counts_up(column(0));
    if (all_labelled || header_skips_one || header_is_short) {
      first_column_ = 1;
      notes_.remarks.push_back(file_.string() + ": the first column holds labels, not heights");
    }
    if (header_.empty() && counts_up(cells(lines_.front())) && !counts_up(cells(lines_.back()))) {
      warn(lines_.front(), "counts up like a header, but is read as heights");
    } else if (first_column_ == 0 && counts_up(column(0))) {
      notes_.warnings.push_back(file_.string() +
                                ": the first column counts up like row numbers, "
                                "but is read as heights; remove it if it is not");
    }
    const std::size_t columns = end_column_ - first_column_;
    if (columns >= 3 && columns <= 10 && lines_.size() > 8 * columns) {
      notes_.warnings.push_back(
          fmt::format("{}: is read as a strip of {} x {} heights; if it is a list of points, save "
                      "it as an OBJ of \"v x y z\" lines",
                      file_.string(), columns, lines_.size()));
    }
    for (const Line& line : {lines_.front(), lines_.back()}) {
      if (is_empty(cells(line))) warn(line, "has only empty cells, and is read as missing heights");
    }
  }

  [[nodiscard]] Cells column(std::size_t k) const {
    Cells result;
    for (const Line& line : lines_) result.push_back(cells(line)[k]);
    return result;
  }

  void warn(const Line& line, std::string_view what) {
    notes_.warnings.push_back(
        fmt::format("{}:{}: {}; start it with # to skip it", file_.string(), line.number, what));
  }

  /// One cell that reads only one way decides. If all read both ways, as 1,234 does, a point
  /// counts as decimal unless semicolons hint at a locale where it is not.
  [[nodiscard]] char find_decimal_mark() const {
    std::optional<Line> doubtful;
    for (const Line& line : lines_) {
      for (const std::string_view cell : cells(line)) {
        if (cell.find_first_of(".,") == std::string_view::npos) continue;
        const bool with_point = cell_number(cell, '.').has_value();
        if (with_point != cell_number(cell, ',').has_value()) return with_point ? '.' : ',';
        const bool is_doubtful = delimiter_ == ';' || cell.find(',') != std::string_view::npos;
        if (with_point && is_doubtful && !doubtful) doubtful = {line.number, cell};
      }
    }
    if (!doubtful) return '.';
    throw InputError(file_, doubtful->number,
                     fmt::format("{} may have decimals or a thousands separator; say which mark is "
                                 "decimal with \"decimal\": \".\" or \",\" beside \"target\"",
                                 in_quotes(doubtful->text)));
  }

  [[nodiscard]] Raster read_values(char decimal_mark) const {
    Raster raster{end_column_ - std::min(first_column_, end_column_), lines_.size(), {}};
    raster.values.reserve(raster.columns * raster.rows);
    for (const Line& line : lines_) {
      const Cells row = cells(line);
      for (std::size_t k = first_column_; k < end_column_; ++k) {
        const std::optional<double> value =
            is_missing(row[k]) ? NAN : cell_number(row[k], decimal_mark);
        if (!value) {
          throw InputError(
              file_, line.number,
              fmt::format("{} in column {} is not a finite number with the decimal mark "
                          "\"{}\"; leave a cell empty if its height is missing",
                          in_quotes(row[k]), k + 1, decimal_mark));
        }
        raster.values.push_back(*value);
      }
    }
    return raster;
  }

  const std::filesystem::path& file_;
  Notes& notes_;
  std::vector<Line> lines_;
  Cells header_;
  char delimiter_ = ',';
  std::size_t width_ = 0;
  std::size_t first_column_ = 0;
  std::size_t end_column_ = 0;
};

}  // namespace

Raster parse_text_matrix(std::string_view text, const std::filesystem::path& file,
                         std::optional<char> decimal_mark, Notes& notes) {
  return MatrixReader(text, file, notes).read(decimal_mark);
}

}  // namespace bumpfit
