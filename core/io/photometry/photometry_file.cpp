#include "core/io/photometry/photometry_file.hpp"

#include <fmt/format.h>

#include <cmath>
#include <map>

#include "core/base/text.hpp"
#include "core/io/files/input_file.hpp"
#include "core/io/photometry/table_text.hpp"

namespace bumpfit {
namespace {

/// LM-63 parts its numbers by blanks, commas or line ends. DOS ended a file with the last of these.
std::vector<Line> ies_fields(std::span<const Line> lines) {
  constexpr std::string_view kGaps = " \t,\x1a";
  std::vector<Line> fields;
  for (const auto& [number, text] : lines) {
    for (std::size_t at = text.find_first_not_of(kGaps); at != std::string_view::npos;) {
      const std::size_t end = text.find_first_of(kGaps, at);
      fields.push_back({number, text.substr(at, end - at)});
      at = text.find_first_not_of(kGaps, end);
    }
  }
  return fields;
}

Photometry parse_photometry(const std::filesystem::path& file, std::string_view text) {
  std::vector<Line> lines;
  while (!text.empty()) lines.push_back({lines.size() + 1, trimmed(take_line(text))});
  for (const auto& [number, line] : lines) {
    const std::size_t equals = line.find('=');
    if (equals != std::string_view::npos && lowered(trimmed(line.substr(0, equals))) == "tilt") {
      return parse_ies({file, ies_fields(std::span(lines).subspan(number))},
                       trimmed(line.substr(equals + 1)));
    }
  }
  if (extension_of(file) != ".ldt" && (lines.size() < 2 || !parse_integer(lines[1].text))) {
    throw InputError(
        file,
        "is neither an IES file, which has a line \"TILT=\", nor EULUMDAT, whose second "
        "line is a number");
  }
  return parse_eulumdat({file, std::move(lines)});
}

}  // namespace

std::string_view TableFields::text(std::string_view what) {
  if (next_ == fields_.size()) fail(fmt::format("the file ends before {}", what));
  return fields_[next_++].text;
}

double TableFields::number(std::string_view what, Range allowed) {
  // No lamp has a larger figure, and products of these stay finite.
  constexpr double kLargest = 1e12;
  const std::string_view field = text(what);
  // EULUMDAT files from much of Europe have decimal commas.
  std::string digits(field);
  std::ranges::replace(digits, ',', '.');
  const std::optional<double> value = parse_number(digits);
  if (!value || std::abs(*value) > kLargest)
    fail(fmt::format("expected a number for {}, but found {}", what, in_quotes(field)));
  if (*value < allowed.low) fail(fmt::format("{} is {}, below {}", what, *value, allowed.low));
  if (*value > allowed.high) fail(fmt::format("{} is {}, above {}", what, *value, allowed.high));
  return *value;
}

std::size_t TableFields::count(std::string_view what, int least, int most) {
  const double value = number(what, {1.0 * least, 1.0 * most});
  if (value != std::floor(value)) fail(fmt::format("{} is {}, and must be whole", what, value));
  return static_cast<std::size_t>(value);
}

std::vector<double> TableFields::angles(std::string_view what, std::size_t count, double most) {
  // Angles nearer than this many degrees are one angle given twice.
  constexpr double kLeastStep = 1e-4;
  std::vector<double> list;
  while (list.size() < count) {
    const double angle = number(what, {0, most});
    if (!list.empty() && angle < list.back() + kLeastStep) {
      fail(fmt::format("{} of {} follows {}, but the {} that the header counts must rise", what,
                       angle, list.back(), count));
    }
    list.push_back(angle);
  }
  return list;
}

std::vector<double> TableFields::intensities(std::size_t count, double factor) {
  std::vector<double> list;
  while (list.size() < count) list.push_back(factor * number("an intensity", {0, kInfinity}));
  return list;
}

void TableFields::finish() {
  while (next_ < fields_.size()) {
    const std::string_view field = text("");
    if (cell_number(field, '.') || cell_number(field, ','))
      fail("has more numbers than the header counts angles for");
    if (!field.empty()) return;
  }
}

void TableFields::fail(const std::string& problem) const {
  if (next_ == 0) throw InputError(file_, problem);
  throw InputError(file_, fields_[next_ - 1].number, problem);
}

Photometry all_round(const Photometry& stored, TableMirrors mirrors) {
  std::map<double, std::size_t> planes;
  for (std::size_t k = 0; k < stored.planes.size(); ++k) {
    const double c = stored.planes[k];
    for (const double angle : {c, mirrors.at_0 ? -c : c, mirrors.at_90 ? 180 - c : c,
                               mirrors.at_0 && mirrors.at_90 ? 180 + c : c})
      planes.emplace(std::fmod(angle + 360, 360), k);
  }
  const auto first = *planes.begin();
  const auto last = *planes.rbegin();
  planes.insert({{first.first + 360, first.second}, {last.first - 360, last.second}});
  Photometry table{stored.polar, {}, {}};
  for (const auto& [angle, k] : planes) {
    table.planes.push_back(angle);
    std::ranges::copy(std::span(stored.candela).subspan(k * table.polar.size(), table.polar.size()),
                      std::back_inserter(table.candela));
  }
  return table;
}

Photometry read_photometry(const std::filesystem::path& file) {
  // The finest tables have a few megabytes.
  constexpr std::uintmax_t kMostBytes = std::uintmax_t{64} << 20;
  // The dimmest indicator has a million times as much.
  constexpr double kLeastLumens = 1e-9;
  Photometry table = parse_photometry(file, read_text(file, kMostBytes));
  if (!(table.flux() > kLeastLumens))
    throw InputError(file, "has no light: its intensities, or a factor of them, are 0");
  return table;
}

}  // namespace bumpfit
