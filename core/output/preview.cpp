#include "core/output/preview.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/preview/loss_chart.hpp"
#include "core/preview/map_panel.hpp"
#include "core/preview/picture_panel.hpp"
#include "core/preview/theme.hpp"

namespace bumpfit {
namespace {

// In pixels.
constexpr double kCell = 420;
constexpr double kGap = 28;
constexpr double kHeader = 108;
constexpr double kBelowMap = 76;
constexpr double kLowestRow = 220;

/// Of its row of target, result and error; 0 for a loss without a picture.
double row_height(const Scene& scene) {
  const PlacedPicture* target = target_of(scene);
  return target != nullptr ? fitted_size(target->picture, kCell).y + kBelowMap : 0;
}

double picture_rows_height(const Job& job) {
  double height = 0;
  for (const Scene& scene : job.scenes) height += row_height(scene);
  return height;
}

class Page {
 public:
  Page(const Job& job, const Outcome& outcome)
      : job_(job),
        outcome_(outcome),
        units_(job.config.units_suffix()),
        map_(job, {kCell, kCell}),
        map_row_(kHeader + picture_rows_height(job)),
        is_compact_(job.config.has_pictures() && job.problem.leading_height_loss() == nullptr),
        second_row_(is_compact_ ? map_row_ : map_row_ + map_.size().y + kBelowMap),
        second_height_(std::max(map_.size().y, kLowestRow)),
        canvas_(static_cast<int>(3 * kCell + 4 * kGap),
                static_cast<int>(second_row_ + second_height_ + 1.75 * kGap), theme::kPaper) {}

  std::string draw() {
    draw_header();
    draw_pictures();
    std::vector<double> heights = outcome_.heights;
    for (std::size_t i = 0; i < heights.size(); ++i) heights[i] += job_.surface.base[i];
    const std::vector<double> result = map_.resample(heights);
    if (const HeightLoss* loss = job_.problem.leading_height_loss()) {
      draw_comparison(*loss, result);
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
  static double left_of(int column) { return kGap + column * (kCell + kGap); }
  [[nodiscard]] double inset() const { return std::floor((kCell - map_.size().x) / 2); }

  void title(int column, double top, const std::string& name, const std::string& remark) {
    canvas_.text({left_of(column), top - 10}, name, theme::kTitle, theme::kInk);
    canvas_.text({left_of(column) + kCell, top - 10}, remark, theme::kLabel, theme::kFaintInk,
                 Align::kRight);
  }

  void draw_header() {
    const Solution& solution = outcome_.solution;
    const Point size = job_.surface.box.size();
    canvas_.text({kGap, 40}, job_.config.file.filename().string(), theme::kHeadline, theme::kInk);
    canvas_.text({kGap, 63},
                 fmt::format("{:.4g} × {:.4g}{}  ·  {} vertices  ·  {} bumps  ·  {} steps", size.x,
                             size.y, units_, job_.mesh.positions.size(),
                             solution.field.bumps.size(), solution.steps),
                 theme::kLabel + 1, theme::kFaintInk);
  }

  void draw_pictures() {
    constexpr double kWorstError = 0.25;
    double top = kHeader;
    for (std::size_t k = 0; k < job_.scenes.size(); top += row_height(job_.scenes[k++])) {
      const Scene& scene = job_.scenes[k];
      if (target_of(scene) == nullptr) continue;
      const Raster& target = target_of(scene)->picture;
      const LossCheck& check = outcome_.verification.value().losses[k];
      const bool is_caustic = std::holds_alternative<CausticScene>(scene);
      title(0, top, "Target", fmt::format("{} × {} pixels", target.columns, target.rows));
      paint_light(canvas_, {left_of(0), top}, kCell, scene, target.values);
      title(1, top, is_caustic ? "Traced from the file" : "Shaded from the file",
            is_caustic ? fmt::format("{:.1f}% of the light", 100 * check.scores[1].value)
                       : "with cast shadows");
      paint_light(canvas_, {left_of(1), top}, kCell, scene, check.image);
      title(2, top, "Error",
            fmt::format("{} {:.4f}", is_caustic ? "relative error" : "RMSE",
                        check.scores[is_caustic ? 0 : 1].value));
      paint_error(canvas_, {left_of(2), top}, kCell, scene, check.image, kWorstError);
      const Point bar{left_of(2), top + fitted_size(target, kCell).y + 8};
      draw_colour_bar(canvas_, {bar, bar + Point{kCell, 9}}, {-kWorstError, kWorstError},
                      theme::kErrors, "of white");
    }
  }

  void draw_map(int column, std::span<const double> pixels, Range range,
                std::span<const Colour> colours, double relief_gain) {
    const Point corner{left_of(column), map_row_};
    canvas_.fill({corner, corner + Point{kCell, map_.size().y}}, theme::kPanel);
    map_.paint(canvas_, corner + Point{inset(), 0}, pixels, range, colours, relief_gain);
    const Point bar = corner + Point{0, map_.size().y + 8};
    draw_colour_bar(canvas_, {bar, bar + Point{kCell, 9}}, range, colours, job_.config.units);
  }

  void draw_relief(int column, std::span<const double> pixels) {
    draw_map(column, pixels, range_of(pixels), theme::kHeights, map_.relief_gain(pixels));
  }

  [[nodiscard]] std::string peak_to_valley() const {
    return fmt::format("field {:.4g}{} peak to valley", outcome_.peak_to_valley, units_);
  }

  void draw_comparison(const HeightLoss& loss, const std::vector<double>& result) {
    const std::vector<double> errors = height_errors(job_.problem, loss, outcome_.heights);
    const HeightError summary = summarize(errors);
    const std::vector<double> error = map_.resample(errors);
    std::vector<double> target = result;
    for (std::size_t i = 0; i < target.size(); ++i) target[i] -= error[i];
    Range range = range_of(target);
    if (!(range.high > range.low)) range = range_of(result);
    const double gain = map_.relief_gain(target);
    const double worst = std::min(summary.max_error, 4 * summary.rmse);

    title(0, map_row_, "Target",
          summary.missing > 0 ? fmt::format("{} vertices have none", summary.missing) : "");
    draw_map(0, target, range, theme::kHeights, gain);
    title(1, map_row_, "Result", peak_to_valley());
    draw_map(1, result, range, theme::kHeights, gain);
    title(2, map_row_, "Error",
          fmt::format("RMSE {:.4g}{}, largest {:.4g}{}", summary.rmse, units_, summary.max_error,
                      units_));
    draw_map(2, error, {-worst, worst}, theme::kErrors, 0);
  }

  /// Without a target, the three maps show the sum that made the result.
  void draw_change(const std::vector<double>& result) {
    title(0, map_row_, "Base", "");
    draw_relief(0, map_.resample(job_.surface.base));
    title(1, map_row_, "Result", "");
    draw_relief(1, result);
    title(2, map_row_, "Field", peak_to_valley());
    draw_relief(2, map_.resample(outcome_.heights));
  }

  void draw_bumps(int column, const std::vector<double>& result) {
    const Point corner{left_of(column), second_row_};
    title(column, second_row_, "Bumps", "at half height; red rises, blue sinks");
    canvas_.fill({corner, corner + Point{kCell, map_.size().y}}, theme::kPanel);
    map_.paint(canvas_, corner + Point{inset(), 0}, result, range_of(result), theme::kGreys,
               0.4 * map_.relief_gain(result));
    map_.outline(canvas_, corner + Point{inset(), 0}, outcome_.solution.field.bumps);
  }

  void mark_broken_limits(int column) {
    const Point corner{left_of(column), map_row_};
    std::string names;
    for (std::size_t k = 0; outcome_.verification && k < job_.problem.losses.size(); ++k) {
      const std::optional<LimitCheck>& limit = outcome_.verification->losses[k].limit;
      if (!limit || limit->is_met) continue;
      map_.mark(canvas_, corner + Point{inset(), 0}, limit->broken_places, theme::kAlarm);
      names += fmt::format("{}{}", names.empty() ? "Limits broken where marked: " : ", ",
                           job_.problem.losses[k].type());
    }
    canvas_.text({left_of(2) + kCell, 40}, names, theme::kTitle, theme::kAlarm, Align::kRight);
  }

  void draw_history(int column) {
    const std::span<const double> history = outcome_.solution.history;
    const std::size_t width = job_.problem.losses.size();
    if (width == 0) return;
    std::vector<double> objectives;
    for (std::size_t at = 0; at < history.size(); at += width) {
      objectives.push_back(job_.problem.objective(history.subspan(at, width)));
    }
    // A blurred loss has a scale of its own, so only the curve's end can be quoted beside it.
    const bool is_blurred = job_.problem.can_blur() && outcome_.solution.steps > 0;
    title(column, second_row_, "Loss by step", "");
    double initial = 0;
    double best = 0;
    for (std::size_t k = 0; k < width; ++k) {
      initial += job_.problem.losses[k].weight * outcome_.losses[k].initial;
      best += job_.problem.losses[k].weight * outcome_.losses[k].final;
    }
    title(2, second_row_, "",
          is_blurred ? fmt::format("softened at first; {:.4g} at best", best)
                     : fmt::format("{:.4g} at the start, {:.4g} at best", initial, best));
    draw_loss_chart(
        canvas_,
        {{left_of(column), second_row_}, {left_of(2) + kCell, second_row_ + second_height_ + 22}},
        objectives);
  }

  const Job& job_;
  const Outcome& outcome_;
  std::string units_;  ///< with a space before it
  MapPanel map_;
  double map_row_;
  bool is_compact_;  ///< under pictures, the surface shares a row with the bumps and the curve
  double second_row_, second_height_;
  Canvas canvas_;
};

}  // namespace

std::string preview_png(const Job& job, const Outcome& outcome) {
  return Page(job, outcome).draw();
}

}  // namespace bumpfit
