#include "core/io/raster/matrix_edges.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/base/text.hpp"

namespace bumpfit {
namespace {

/// Any two numbers run evenly, so a pattern takes three.
constexpr std::size_t kShortestRun = 3;
/// Coordinates are printed with few digits, so equal steps may differ by this share.
constexpr double kStepTolerance = 0.02;

double any_number(std::string_view cell) {
  return cell_number(cell, '.').value_or(cell_number(cell, ',').value_or(NAN));
}

bool runs_one_way(std::span<const std::string_view> cells) {
  if (cells.size() < kShortestRun) return false;
  const double sense = any_number(cells[1]) - any_number(cells[0]);
  const auto turns = [&](double a, double b) { return !(sense * (b - a) > 0); };
  return std::ranges::adjacent_find(cells, turns, any_number) == cells.end();
}

Cells after_first_cell(const Line& line, char delimiter) {
  Cells cells = split_cells(line.text, delimiter);
  if (!cells.empty()) cells.erase(cells.begin());
  if (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

double first_step(const Cells& cells) { return any_number(cells[1]) - any_number(cells[0]); }

}  // namespace

bool runs_evenly(std::span<const std::string_view> cells) {
  if (cells.size() < kShortestRun) return false;
  const double step =
      (any_number(cells.back()) - any_number(cells[0])) / static_cast<double>(cells.size() - 1);
  const double slack = kStepTolerance * std::abs(step);
  const auto strays = [&](double a, double b) { return !(std::abs(b - a - step) < slack); };
  return std::ranges::adjacent_find(cells, strays, any_number) == cells.end();
}

bool counts_up(std::span<const std::string_view> cells) {
  const double first = cells.size() < kShortestRun ? -1 : parse_number(cells[0]).value_or(-1);
  for (std::size_t k = 0; k < cells.size(); ++k) {
    if (parse_number(cells[k]) != first + static_cast<double>(k)) return false;
  }
  return first == 0 || first == 1;
}

MatrixEdges::MatrixEdges(std::span<const Line> lines, char delimiter)
    : across_(after_first_cell(lines.front(), delimiter)),
      second_row_(after_first_cell(lines[std::min<std::size_t>(1, lines.size() - 1)], delimiter)),
      last_row_(after_first_cell(lines.back(), delimiter)) {
  for (const Line& line : lines.subspan(1)) {
    const Cells cells = split_cells(line.text, delimiter);
    down_.push_back(cells.empty() ? "" : cells[0]);
  }
}

bool MatrixEdges::are_axes() const {
  if (!runs_one_way(across_)) return false;
  // A slope's last row runs as its first does.
  if (runs_evenly(last_row_) && !counts_up(across_) &&
      std::abs(first_step(last_row_) / first_step(across_) - 1) < kStepTolerance)
    return false;
  return down_.size() < kShortestRun || std::ranges::all_of(down_, is_text) ? runs_evenly(across_)
                                                                            : runs_one_way(down_);
}

bool MatrixEdges::look_like_axes() const {
  return runs_evenly(across_) && runs_evenly(down_) && !runs_evenly(second_row_) &&
         !runs_evenly(last_row_);
}

bool MatrixEdges::place(Raster& raster, char decimal_mark,
                        const std::filesystem::path& file) const {
  // A data frame's labels count up.
  if (down_.size() < kShortestRun || is_text(down_[0]) || (counts_up(across_) && counts_up(down_)))
    return false;
  if (across_.size() != raster.columns || !runs_evenly(across_) || !runs_evenly(down_))
    throw InputError(file,
                     "its first row and column are coordinates, but not evenly spaced; save it as "
                     "a list of x, y and z");
  const auto number = [&](std::string_view cell) {
    return cell_number(cell, decimal_mark).value_or(any_number(cell));
  };
  const Point first{number(across_.front()), number(down_.front())};
  const Point last{number(across_.back()), number(down_.back())};
  raster.flip(last.x<first.x, last.y> first.y);
  const Box box = bounding_box(std::array{first, last});
  raster.placement = {box.low,
                      {box.size().x / static_cast<double>(raster.columns - 1),
                       box.size().y / static_cast<double>(raster.rows - 1)}};
  return true;
}

}  // namespace bumpfit
