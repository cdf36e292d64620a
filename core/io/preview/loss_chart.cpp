#include <fmt/format.h>

#include <cmath>

#include "core/io/preview/panels.hpp"
#include "core/io/preview/theme.hpp"

namespace bumpfit {
namespace {

/// Returns the 1, 2 or 5 times a power of ten that cuts `span` into at most `most` parts.
int tick_step(double span, int most) {
  for (int power = 1;; power *= 10) {
    for (const int factor : {1, 2, 5}) {
      if (span <= static_cast<double>(most) * factor * power) return factor * power;
    }
  }
}

}  // namespace

void draw_loss_chart(Canvas& canvas, const Box& frame, std::span<const double> objectives) {
  const Box plot{frame.low + Point{52, 0}, frame.high - Point{0, 22}};
  const auto decades = [](double value) { return std::log10(std::clamp(value, 1e-16, 1e300)); };
  const auto [lowest, highest] = std::ranges::minmax(objectives);
  const auto bottom = static_cast<int>(std::floor(decades(lowest)));
  const int top = std::max(static_cast<int>(std::ceil(decades(highest))), bottom + 1);
  const int steps = std::max(static_cast<int>(objectives.size()) - 1, 1);
  const auto place = [&](double step, double level) {
    return Point{plot.low.x + step / steps * plot.size().x,
                 plot.high.y - (level - bottom) / (top - bottom) * plot.size().y};
  };

  canvas.fill(plot, theme::kPanel);
  for (int level = bottom; level <= top; level += tick_step(top - bottom, 8)) {
    canvas.line(place(0, level), place(steps, level), theme::kRule);
    canvas.text(place(0, level) + Point{-8, 4}, fmt::format("{:g}", std::pow(10, level)),
                theme::kLabel, theme::kFaintInk, Align::kRight);
  }
  for (int step = 0; step <= steps; step += tick_step(steps, 8)) {
    canvas.line(place(step, bottom), place(step, top), theme::kRule);
    canvas.text(place(step, bottom) + Point{0, 18}, std::to_string(step), theme::kLabel,
                theme::kFaintInk, step == steps ? Align::kRight : Align::kCenter);
  }
  Point last = place(0, decades(objectives[0]));
  for (std::size_t step = 0; step < objectives.size(); ++step) {
    const Point next = place(static_cast<double>(step), decades(objectives[step]));
    if (length(next - last) < 1 && step + 1 < objectives.size()) continue;
    canvas.line(last, next, theme::kCool, objectives.size() > 1 ? 2 : 6);
    last = next;
  }
}

}  // namespace bumpfit
