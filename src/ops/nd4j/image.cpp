#include "ops/nd4j/row.h"

namespace nd::nd4j {

Rows image_rows() { return {}; }

}  // namespace nd::nd4j
