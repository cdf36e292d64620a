#include "core/io/migration/migration.hpp"

namespace bumpfit {

void migrate_heights(const OldConfig&) {}

}  // namespace bumpfit
