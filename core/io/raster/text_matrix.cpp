// This finds the matrix in a text file as spreadsheets, instruments and data frames write it.
#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "core/base/groups.hpp"
#include "core/base/text.hpp"
#include "core/io/files/unsettled.hpp"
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
    const auto above = std::string_view(text_).substr(0, lines_.front().text.data() - text_.data());
    if (!options_.layout && !axes_) drop_empty_ends();
    find_columns();
    refuse_totals();
    const char mark = options_.decimal_mark ? *options_.decimal_mark
                                            : find_decimal_mark(lines_, delimiter_, file_);
    Raster raster = read_values(mark);
    if (axes_ && axes_->place(raster, mark, file_))
      notes_.remarks.push_back(file_.string() + ": the first row and column place it, as x and y");
    read_text_header(above, file_, options_, raster);
    if (!options_.layout && !axes_) refuse_strip(raster.columns, raster.rows, file_);
    if (doubt_ && !options_.layout) {
      throw UnsettledError(
          Setting::kLayout, file_, doubt_->first,
          doubt_->second + R"(, or set "layout": "matrix" if that is how to read it)");
    }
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
          doubt(lines_[i].number,
                "and the first column look like coordinates, but count as heights; leave the "
                "corner cell empty if they are coordinates");
        break;
      }
    }
    if (first == lines_.size()) throw InputError(file_, "has no rows of numbers");

    if (first > 0) {
      header_ = cells(lines_[first - 1]);
      const auto starts_as_number = [](std::string_view cell) {
        return !cell.empty() && (is_digit(cell[0]) || cell[0] == '-');
      };
      if (!axes_ && header_.size() == width_ && 2 * filled_cells(header_) > width_ &&
          std::ranges::any_of(header_, starts_as_number)) {
        doubt(lines_[first - 1].number,
              "counts as a header, though it holds numbers; if it is a row, leave its missing "
              "cells empty and remove its units");
      }
      notes_.remarks.push_back(fmt::format("{}: the matrix starts on line {}, below a header",
                                           file_.string(), lines_[first].number));
    }
    lines_.erase(lines_.begin(), lines_.begin() + static_cast<std::ptrdiff_t>(first));
  }

  /// Spreadsheets write rows of bare delimiters round their data.
  void drop_empty_ends() {
    const auto is_filled = [&](const Line& line) { return !is_empty(cells(line)); };
    if (std::ranges::none_of(lines_, is_filled)) return;
    lines_.erase(lines_.begin(), std::ranges::find_if(lines_, is_filled));
    while (!is_filled(lines_.back())) lines_.pop_back();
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
    // The heights of a slope count up too, but then so do their neighbours.
    if (header_.empty() && lines_.size() > 1 && counts_up(cells(lines_[0])) &&
        !runs_evenly(cells(lines_[1])) && !runs_evenly(cells(lines_.back()))) {
      doubt(lines_.front().number,
            "counts up like a header, but counts as heights; start it with # to skip it");
    } else if (first_column_ == 0 && width_ > 1 && counts_up(column(0)) &&
               !runs_evenly(column(1))) {
      doubt(lines_.front().number,
            "the first column counts up like row numbers, but counts as heights; remove it");
    }
    const auto is_gap = [](const Line& a, const Line& b) { return b.number > a.number + 1; };
    const auto gap = std::ranges::adjacent_find(lines_, is_gap);
    if (gap != lines_.end() &&
        std::ranges::adjacent_find(lines_, std::not_fn(is_gap)) != lines_.end() &&
        2 * static_cast<std::size_t>(gap - lines_.begin() + 1) == lines_.size()) {
      doubt(gap->number + 1,
            "splits the rows into halves, which count as one matrix; save them apart");
    }
  }

  void refuse_totals() const {
    if (header_.size() >= end_column_ && end_column_ > 0 && is_total(header_[end_column_ - 1]))
      throw InputError(file_, fmt::format("its column {} holds no heights; remove it",
                                          in_quotes(header_[end_column_ - 1])));
    for (const Line& line : lines_) refuse_total(cells(line).front(), line, file_);
  }

  [[nodiscard]] Cells column(std::size_t k) const {
    return mapped(lines_, [&](const Line& line) { return cells(line)[k]; });
  }

  /// A doubt waits until the cells are read, since a plain mistake makes the better message.
  void doubt(std::size_t line, const char* what) {
    if (!doubt_) doubt_ = {line, what};
  }

  [[nodiscard]] Raster read_values(char decimal_mark) const {
    Raster raster{end_column_ - std::min(first_column_, end_column_), lines_.size(), {}};
    raster.values.reserve(raster.columns * raster.rows);
    for (const Line& line : lines_) {
      const Cells row = cells(line);
      for (std::size_t k = first_column_; k < end_column_; ++k)
        raster.values.push_back(read_cell(row, k, decimal_mark, line, file_));
    }
    return raster;
  }

  std::string_view text_;
  const std::filesystem::path& file_;
  const RasterOptions& options_;
  Notes& notes_;
  std::vector<Line> lines_;
  Cells header_;
  std::optional<std::pair<std::size_t, std::string>> doubt_;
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
