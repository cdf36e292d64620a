#include "core/io/files/unsettled.hpp"

#include <fmt/format.h>

#include "core/base/unit_names.hpp"

namespace bumpfit {

double stated_metres(std::string_view unit, const std::filesystem::path& file) {
  // A datum may follow the unit, as in "m above sea level".
  for (const std::string_view word : {unit, unit.substr(0, unit.find_first_of(" ,"))}) {
    if (const auto metres = metres_in(word)) return *metres;
  }
  throw UnsettledError(
      Setting::kUnits, file,
      fmt::format(R"(states the unit {}, which is no known length; beside the file's name, set )"
                  R"("units" to one of {}, or to "" to take its numbers as they are)",
                  in_quotes(unit), kUnitSymbols));
}

}  // namespace bumpfit
