#include "ops/nd4j/row.h"

namespace nd::nd4j {

Rows layer_rows() { return {}; }

}  // namespace nd::nd4j
