#pragma once

#include "import/onnx/attribute_reader.h"

// The op types of tree ensembles, whose attributes become the tables of onnx._Forest.
namespace nd::onnx {

Edge add_tree_ensemble(AttributeReader& attributes);
Edge add_tree_regressor(AttributeReader& attributes);
Edge add_tree_classifier(AttributeReader& attributes);

}  // namespace nd::onnx
