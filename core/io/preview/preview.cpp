#include "core/io/preview/preview.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "core/io/preview/panels.hpp"
#include "core/io/preview/theme.hpp"

namespace bumpfit {
namespace {

// These sizes are in pixels.
constexpr double kCell = 420;
constexpr double kGap = 28;
constexpr double kHeader = 108;
constexpr double kBelowMap = 76;
constexpr double kLowestRow = 220;

using Row = std::vector<Panel>;

/// Returns the side of each of this many panels in a row.
double side_among(std::size_t panels) {
  return std::floor(3 * (kCell + kGap) / static_cast<double>(panels) - kGap);
}

/// Every picture gets a row, and the first weighted loss that has maps gets one more.
struct Rows {
  std::vector<Row> pictures;
  Row maps;
  double pictures_height = 0;

  Rows(const Design& design, const Mesh& mesh, const Result& result,
       const std::optional<Verification>& checked) {
    if (design.wrap) {
      pictures.push_back(part_views(design, mesh, result.heights, kCell));
      pictures_height = kCell + kBelowMap;
    }
    if (const auto& report = result.lenslet_report; report && !report->figures.empty()) {
      const double side = side_among(report->figures.size());
      pictures.push_back(lenslet_maps(design, result.field.bumps, *report, side));
      pictures_height += fitted_size(pictures.back()[0].values, side).y + kBelowMap;
    }
    for (std::size_t k = 0; k < design.problem.losses.size(); ++k) {
      const Term& term = design.problem.losses[k];
      if (!term.inspection.panels) continue;
      Row row = term.inspection.panels(checked ? checked->losses[k] : LossCheck{}, design.domain,
                                       result.heights);
      if (!row.empty() && row[0].values.columns > 0) {
        for (auto first = std::make_move_iterator(row.begin()); first.base() != row.end();
             first += 3) {
          pictures.emplace_back(first, first + 3);
          pictures_height += fitted_size(pictures.back()[0].values, kCell).y + kBelowMap;
        }
      } else if (maps.empty() && term.weight > 0) {
        maps = std::move(row);
      }
    }
  }
};

/// Draws a panel's resampled map in a frame of this width, with its colour bar. An error is not
/// shaded.
void paint_map(Canvas& canvas, Point corner, double width, const MapPanel& map,
               std::span<const double> pixels, const Panel& panel, double relief_gain) {
  const bool is_error = panel.kind == Panel::Kind::kError;
  const auto colours = is_error ? std::span<const Colour>(theme::kErrors) : theme::kHeights;
  canvas.fill({corner, corner + Point{width, map.size().y}}, theme::kPanel);
  map.paint(canvas, corner + Point{std::floor((width - map.size().x) / 2), 0}, pixels, panel.range,
            colours, is_error ? 0 : relief_gain);
  const Point bar = corner + Point{0, map.size().y + 8};
  draw_colour_bar(canvas, {bar, bar + Point{width, 9}}, panel.range, colours, panel.units);
}

class Page {
 public:
  Page(const Design& design, const Mesh& mesh, const Result& result,
       const std::optional<Verification>& checked)
      : design_(design),
        result_(result),
        checked_(checked),
        units_(design.spec.units_suffix()),
        rows_(design, mesh, result, checked),
        map_(design, design.domain.triangles(design.wrap ? design.mesh : mesh), {kCell, kCell}),
        map_row_(kHeader + rows_.pictures_height),
        is_compact_(!rows_.pictures.empty() && rows_.maps.empty()),
        second_row_(is_compact_ ? map_row_ : map_row_ + map_.size().y + kBelowMap),
        second_height_(std::max(map_.size().y, kLowestRow)),
        canvas_(static_cast<int>(3 * kCell + 4 * kGap),
                static_cast<int>(second_row_ + second_height_ + 1.75 * kGap), theme::kPaper) {}

  std::string draw() {
    draw_header();
    draw_pictures();
    const auto height = [&](Index i) { return result_.heights[i] + design_.domain.base_at(i); };
    const std::vector<double> result = map_.resample(by_index(result_.heights.size(), height));
    if (!rows_.maps.empty()) {
      draw_maps();
    } else if (is_compact_) {
      title(0, map_row_, "Surface", peak_to_valley());
      draw_relief(0, result);
    } else {
      draw_change(result);
    }
    draw_bumps(is_compact_ ? 1 : 0, result);
    draw_history(is_compact_ ? 2 : 1);
    mark_broken_limits(is_compact_ ? 0 : 1);
    return canvas_.png();
  }

 private:
  static double left_of(int column, double side = kCell) { return kGap + column * (side + kGap); }
  [[nodiscard]] double inset() const { return std::floor((kCell - map_.size().x) / 2); }

  void title(int column, double top, const std::string& name, const std::string& remark,
             double side = kCell) {
    canvas_.text({left_of(column, side), top - 10}, name, theme::kTitle, theme::kInk);
    canvas_.text({left_of(column, side) + side, top - 10}, remark, theme::kLabel, theme::kFaintInk,
                 Align::kRight);
  }

  void draw_header() {
    const Point size = design_.domain.box.size();
    canvas_.text({kGap, 40}, std::filesystem::path(design_.spec.name).filename().string(),
                 theme::kHeadline, theme::kInk);
    canvas_.text({kGap, 63},
                 fmt::format("{:.4g} × {:.4g}{}  ·  {} vertices  ·  {}  ·  {} steps", size.x,
                             size.y, units_, design_.part_vertex_count(),
                             design_.describe_field(std::to_string(result_.field.bumps.size())),
                             result_.steps),
                 theme::kLabel + 1, theme::kFaintInk);
  }

  void draw_pictures() {
    double top = kHeader;
    for (const Row& row : rows_.pictures) {
      const double side = side_among(row.size());
      const double height = fitted_size(row[0].values, side).y;
      for (int column = 0; const Panel& panel : row) {
        title(column, top, panel.title, panel.remark, side);
        draw_panel({{left_of(column, side), top}, {left_of(column, side) + side, top + height}},
                   panel);
        ++column;
      }
      top += height + kBelowMap;
    }
  }

  void draw_panel(const Box& frame, const Panel& panel) {
    using enum Panel::Kind;
    if (panel.kind == kSectionAcross || panel.kind == kSectionUp)
      return draw_section(canvas_, frame, panel);
    paint_picture(canvas_, frame.low, frame.size().x, panel);
    if (panel.kind != kError && panel.kind != kFalseColour) return;
    const Point bar{frame.low.x, frame.high.y + 8};
    draw_colour_bar(
        canvas_, {bar, bar + Point{frame.size().x, 9}}, panel.range,
        panel.kind == kError ? std::span<const Colour>(theme::kErrors) : theme::kFalseColours,
        panel.units);
  }

  void draw_relief(int column, std::span<const double> pixels) {
    paint_map(canvas_, {left_of(column), map_row_}, kCell, map_, pixels,
              {Panel::Kind::kHeights, "", "", Raster{}, range_of(pixels), design_.spec.units},
              map_.relief_gain(pixels));
  }

  [[nodiscard]] std::string peak_to_valley() const {
    return fmt::format("field {:.4g}{} peak to valley", range_of(result_.heights).size(), units_);
  }

  /// The heights of a row are shaded alike, so that they can be compared.
  void draw_maps() {
    const double gain = map_.relief_gain(map_.resample(rows_.maps[0].values.values));
    for (int column = 0; const Panel& panel : rows_.maps) {
      title(column, map_row_, panel.title, panel.remark);
      paint_map(canvas_, {left_of(column++), map_row_}, kCell, map_,
                map_.resample(panel.values.values), panel, gain);
    }
  }

  /// Without a target, the three maps show the sum that made the result.
  void draw_change(const std::vector<double>& result) {
    title(0, map_row_, "Base", "");
    draw_relief(0,
                map_.resample(design_.domain.base.empty() ? std::vector(result_.heights.size(), 0.0)
                                                          : design_.domain.base));
    title(1, map_row_, "Result", "");
    draw_relief(1, result);
    title(2, map_row_, "Field", peak_to_valley());
    draw_relief(2, map_.resample(result_.heights));
  }

  void draw_bumps(int column, const std::vector<double>& result) {
    const Point corner{left_of(column), second_row_};
    const std::vector<Bump>& bumps = result_.field.bumps;
    const bool has_room = map_.has_room_for_outlines(bumps);
    title(column, second_row_, "Bumps",
          bumps.empty()
              ? "none are free"
              : fmt::format("{}; red rises, blue sinks", has_room ? "at half height" : "centers"));
    canvas_.fill({corner, corner + Point{kCell, map_.size().y}}, theme::kPanel);
    map_.paint(canvas_, corner + Point{inset(), 0}, result, range_of(result), theme::kGreys,
               0.4 * map_.relief_gain(result));
    if (has_room) return map_.outline(canvas_, corner + Point{inset(), 0}, bumps);
    map_.mark_centers(canvas_, corner + Point{inset(), 0}, bumps);
  }

  void mark_broken_limits(int column) {
    const Point corner{left_of(column), map_row_};
    std::string names;
    for (std::size_t k = 0; checked_ && k < design_.problem.losses.size(); ++k) {
      const std::optional<LimitCheck>& limit = checked_->losses[k].limit;
      if (!limit || limit->is_met) continue;
      map_.mark(canvas_, corner + Point{inset(), 0}, limit->broken_places, theme::kAlarm);
      names += fmt::format("{}{}", names.empty() ? "Limits broken where marked: " : ", ",
                           design_.problem.losses[k].type->name);
    }
    canvas_.text({left_of(2) + kCell, 40}, names, theme::kTitle, theme::kAlarm, Align::kRight);
  }

  void draw_history(int column) {
    const std::span<const double> history = result_.history;
    const std::size_t width = design_.problem.losses.size();
    if (width == 0) return;
    const std::vector<double> objectives = by_index(history.size() / width, [&](Index step) {
      return design_.problem.objective(history.subspan(step * width, width));
    });
    // A relaxed loss has a scale of its own, so only the curve's end can be quoted beside it.
    const bool is_relaxed = design_.problem.can_relax() && result_.steps > 0;
    title(column, second_row_, "Loss by step", "");
    const double initial = design_.problem.objective(mapped(result_.losses, &LossResult::initial));
    const double best = design_.problem.objective(mapped(result_.losses, &LossResult::final));
    title(2, second_row_, "",
          is_relaxed ? fmt::format("relaxed at first; {:.4g} at best", best)
                     : fmt::format("{:.4g} at the start, {:.4g} at best", initial, best));
    draw_loss_chart(
        canvas_,
        {{left_of(column), second_row_}, {left_of(2) + kCell, second_row_ + second_height_ + 22}},
        objectives);
  }

  const Design& design_;
  const Result& result_;
  const std::optional<Verification>& checked_;
  std::string units_;  ///< It starts with a space.
  Rows rows_;
  MapPanel map_;
  double map_row_;
  bool is_compact_;  ///< Under pictures, the surface shares a row with the bumps and the curve.
  double second_row_, second_height_;
  Canvas canvas_;
};

/// Only rows of maps need `map`.
std::string gallery_png(std::span<const std::vector<Panel>> rows, double side,
                        const MapPanel* map = nullptr) {
  constexpr double kMargin = 14;
  constexpr double kLabel = 26;
  const std::size_t columns = std::ranges::max_element(rows, {}, &Row::size)->size();
  Canvas canvas(
      static_cast<int>(kMargin + static_cast<double>(columns) * (side + kMargin)),
      static_cast<int>(kMargin + static_cast<double>(rows.size()) * (side + kLabel + kMargin)),
      theme::kPaper);
  Point corner{kMargin, kLabel + kMargin};
  for (const Row& row : rows) {
    for (const Panel& panel : row) {
      canvas.text(corner - Point{0, 8}, panel.title, theme::kTitle, theme::kInk);
      canvas.text(corner + Point{side, -8}, panel.remark, theme::kLabel, theme::kFaintInk,
                  Align::kRight);
      if (panel.values.columns > 0 || map == nullptr) {
        paint_picture(canvas, corner, side, panel);
      } else {
        paint_map(canvas, corner, side, *map, map->resample(panel.values.values), panel,
                  map->relief_gain(map->resample(row[0].values.values)));
      }
      corner.x += side + kMargin;
    }
    corner = {kMargin, corner.y + side + kLabel + kMargin};
  }
  return canvas.png();
}

}  // namespace

std::string preview_png(const Design& design, const Mesh& mesh, const Result& result,
                        const std::optional<Verification>& checked) {
  return Page(design, mesh, result, checked).draw();
}

std::string made_png(const Design& design, std::span<const std::vector<Panel>> rows) {
  constexpr double kSide = 512;
  // This leaves room for a map's colour bar.
  constexpr double kMapHeight = kSide - 32;
  if (!design.problem.any(&Term::heights)) return gallery_png(rows, kSide);
  const MapPanel map(design, design.domain.triangles(design.base_mesh()), {kSide, kMapHeight});
  return gallery_png(rows, kSide, &map);
}

std::string sweep_png(std::span<const std::vector<SweepStop>> sweeps, const std::string& units) {
  constexpr double kSide = 256;
  std::vector<Row> rows;
  for (const std::vector<SweepStop>& stops : sweeps) {
    if (!stops.empty()) rows.emplace_back();
    for (const SweepStop& stop : stops) {
      Panel& panel = rows.back().emplace_back(stop.panel);
      panel.title = fmt::format("{:.4g} {}", stop.distance, units);
      panel.remark = fmt::format("error {:.3f}", stop.check.scores[0].value);
    }
  }
  return gallery_png(rows, kSide);
}

}  // namespace bumpfit
