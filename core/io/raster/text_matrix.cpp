// This finds the matrix in a text file as spreadsheets, instruments and data frames write it.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>

#include "core/base/groups.hpp"
#include "core/base/text.hpp"
#include "core/io/raster/formats.hpp"
#include "core/io/raster/matrix_edges.hpp"

namespace bumpfit {
namespace {

class MatrixReader {
 public:
  MatrixReader(std::string_view text, const std::filesystem::path& file,
               const RasterOptions& options, Notes& notes)
      : text_(text), file_(file), options_(options), notes_(notes), lines_(content_lines(text)) {}

  Raster read() {
    if (lines_.empty()) throw InputError(file_, "is empty; a height map has rows of numbers");
    const Line typical = typical_line(lines_);
    delimiter_ = guess_delimiter(typical.text);
    width_ = cells(typical).size();
    skip_headers();
    find_columns();
    refuse_totals();
    const char mark = options_.decimal_mark ? *options_.decimal_mark
                                            : find_decimal_mark(lines_, delimiter_, file_);
    Raster raster = read_values(mark);
    if (axes_ && axes_->place(raster, mark, file_))
      notes_.remarks.push_back(file_.string() + ": the first row and column place it, as x and y");
    if (options_.needs_size && !raster.placement) warn_of_stated_size();
    return raster;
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
        const MatrixEdges edges{std::span(lines_).subspan(i), delimiter_};
        if (row[0].empty() && edges.are_axes()) axes_ = edges;
        if (axes_) first = i + 1;
        if (!axes_ && edges.look_like_axes())
          warn(lines_[i],
               "and the first column look like coordinates, but are read as heights unless the "
               "corner cell is empty");
        break;
      }
    }
    if (first == lines_.size()) throw InputError(file_, "has no rows of numbers");

    if (first > 0) {
      header_ = cells(lines_[first - 1]);
      const auto starts_as_number = [](std::string_view cell) {
        return !cell.empty() && ((cell[0] >= '0' && cell[0] <= '9') || cell[0] == '-');
      };
      if (!axes_ && header_.size() == width_ && 2 * filled_cells(header_) > width_ &&
          std::ranges::any_of(header_, starts_as_number)) {
        notes_.warnings.push_back(
            fmt::format("{}:{}: is skipped as a header, though it holds numbers; if it is a row, "
                        "leave its missing cells empty and remove its units",
                        file_.string(), lines_[first - 1].number));
      }
      notes_.remarks.push_back(fmt::format("{}: the matrix starts on line {}, below a header",
                                           file_.string(), lines_[first].number));
    }
    lines_.erase(lines_.begin(), lines_.begin() + static_cast<std::ptrdiff_t>(first));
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
    // A list of points has x, y and z, perhaps a normal and an RGBA colour, and far more rows.
    constexpr std::size_t kMostPointColumns = 10;
    constexpr std::size_t kStripRowsPerColumn = 3;
    if (!options_.layout && !axes_ && columns >= 3 && columns <= kMostPointColumns &&
        lines_.size() > (columns == 3 ? 1 : kStripRowsPerColumn) * columns) {
      notes_.warnings.push_back(fmt::format(
          R"({}: is read as a strip of {} x {} heights; if each row is a point x, y, z, set "layout": "points", and if not, "matrix")",
          file_.string(), columns, lines_.size()));
    }
    const auto is_gap = [](const Line& a, const Line& b) { return b.number > a.number + 1; };
    const auto gap = std::ranges::adjacent_find(lines_, is_gap);
    if (gap != lines_.end() &&
        std::ranges::adjacent_find(lines_, std::not_fn(is_gap)) != lines_.end() &&
        2 * static_cast<std::size_t>(gap - lines_.begin() + 1) == lines_.size()) {
      notes_.warnings.push_back(
          fmt::format("{}:{}: splits the rows into halves, which are read as one matrix; if they "
                      "are two, save them apart",
                      file_.string(), gap->number + 1));
    }
    for (const Line& line : {lines_.front(), lines_.back()}) {
      if (is_empty(cells(line))) warn(line, "has only empty cells, and is read as missing heights");
    }
  }

  void refuse_totals() const {
    if (header_.size() >= end_column_ && end_column_ > 0 && is_total(header_[end_column_ - 1]))
      throw InputError(file_, fmt::format("its column {} holds no heights; remove it",
                                          in_quotes(header_[end_column_ - 1])));
    for (const Line& line : lines_) refuse_total(cells(line).front(), line, file_);
  }

  /// Instruments state a size in too many ways, and in too many units, for it to be trusted.
  void warn_of_stated_size() {
    constexpr auto kWords =
        std::to_array<std::string_view>({"width", "size", "spacing", "pitch", "resolution", "pixel",
                                         "step", "length", "range", "dx"});
    std::string_view rest = text_;
    for (std::size_t number = 1; number < lines_.front().number; ++number) {
      const std::string_view line = trimmed(take_line(rest));
      const std::string lower = lowered(line);
      if (line.find_first_of("123456789") == std::string_view::npos ||
          std::ranges::none_of(kWords,
                               [&](auto word) { return lower.find(word) != std::string::npos; }))
        continue;
      notes_.warnings.push_back(fmt::format(
          R"({}:{}: {} seems to state a size, which is not used; give the distance between samples as "spacing")",
          file_.string(), number, in_quotes(line)));
      return;
    }
  }

  [[nodiscard]] Cells column(std::size_t k) const {
    return mapped(lines_, [&](const Line& line) { return cells(line)[k]; });
  }

  void warn(const Line& line, std::string_view what) {
    notes_.warnings.push_back(
        fmt::format("{}:{}: {}; start it with # to skip it", file_.string(), line.number, what));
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

  std::string_view text_;
  const std::filesystem::path& file_;
  const RasterOptions& options_;
  Notes& notes_;
  std::vector<Line> lines_;
  Cells header_;
  std::optional<MatrixEdges> axes_;
  char delimiter_ = ',';
  std::size_t width_ = 0;
  std::size_t first_column_ = 0;
  std::size_t end_column_ = 0;
};

}  // namespace

Raster parse_text_matrix(std::string_view text, const std::filesystem::path& file,
                         const RasterOptions& options, Notes& notes) {
  return MatrixReader(text, file, options, notes).read();
}

}  // namespace bumpfit
