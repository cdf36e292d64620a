#include <fmt/format.h>

#include <cctype>

#include "core/base/groups.hpp"
#include "core/field/top_caps.hpp"
#include "core/io/preview/panels.hpp"

namespace bumpfit {
namespace {

/// Returns the lenslet that each pixel shows. Lines part them, and those that are cut are hatched.
std::vector<Index> shown_lenslets(const Problem& problem, std::span<const Bump> bumps,
                                  const LensletReport& report, const Raster& map) {
  // Lines would hide lenslets that have fewer pixels than these.
  constexpr std::size_t kLeastPixels = 100;
  constexpr std::size_t kHatchPixels = 4;
  const Box box = bounding_box(problem.points);
  const Point pixel{box.size().x / static_cast<double>(map.columns),
                    box.size().y / static_cast<double>(map.rows)};
  const std::vector<Index> tops =
      top_caps(problem, bumps, row_by_row(map.columns, map.rows, [&](double x, double y) {
                 return Point{box.low.x + (x + 0.5) * pixel.x, box.high.y - (y + 0.5) * pixel.y};
               }));
  const bool has_lines = tops.size() > kLeastPixels * bumps.size();
  const auto none = static_cast<Index>(bumps.size());
  return by_index(tops.size(), [&](Index i) {
    const bool is_border = (i % map.columns > 0 && tops[i - 1] != tops[i]) ||
                           (i >= map.columns && tops[i - map.columns] != tops[i]);
    if (tops[i] == none || (has_lines && is_border)) return none;
    const bool is_hatch = (i % map.columns + i / map.columns) % kHatchPixels > 0;
    return report.lenslets[tops[i]].is_cut && is_hatch ? none : tops[i];
  });
}

}  // namespace

std::vector<Panel> lenslet_maps(const Design& design, std::span<const Bump> bumps,
                                const LensletReport& report, double side) {
  const Point size = bounding_box(design.problem.points).size();
  const auto pixels = [&](double length) {
    return static_cast<std::size_t>(std::max(side * length / std::max(size.x, size.y), 1.0));
  };
  Raster map{pixels(size.x), pixels(size.y), {}};
  const std::vector<Index> shown = shown_lenslets(design.problem, bumps, report, map);
  return mapped(report.figures, [&](const LensletFigure& figure) {
    map.values = mapped(shown, [&](Index k) -> double {
      return k < bumps.size() ? report.lenslets[k].*figure.member : NAN;
    });
    Range range = kEmptyRange;
    for (const Lenslet& lenslet : report.lenslets) {
      if (!lenslet.is_cut || figure.count < 2) range.include(lenslet.*figure.member);
    }
    // Errors that differ only by their noise should look alike.
    if (figure.member == &Lenslet::form_error) range.include(0);
    if (!is_finite(range.size())) range = {0, 1};
    if (range.size() == 0) range = {range.low - 0.5, range.high + 0.5};
    std::string title(figure.title);
    title[0] = static_cast<char>(std::toupper(title[0]));
    return Panel{
        Panel::Kind::kFalseColour,
        title,
        figure.count > 1 ? fmt::format("{:.4g} ± {:.2g}", figure.mean, figure.deviation) : "",
        map,
        range,
        figure.is_length ? design.spec.units : ""};
  });
}

}  // namespace bumpfit
