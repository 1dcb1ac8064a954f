#include "import/tensorflow/mappings/families.h"

namespace nd::tensorflow {
namespace {

constexpr Mapping kMappings[] = {
    {"RGBToHSV", "rgb_to_hsv(images)"},
    {"HSVToRGB", "hsv_to_rgb(images)"},
    {"AdjustHue", "adjust_hue(images, delta:0)"},
    {"AdjustSaturation", "adjust_saturation(images, factor:0)"},
    {"AdjustContrastv2", "adjust_contrast(images, factor:0)"},
    {"NonMaxSuppression",
     "non_max_suppression(boxes, scores, limit:0, iouThreshold=@iou_threshold)"},
    {"NonMaxSuppressionV2", "non_max_suppression(boxes, scores, limit:0, iouThreshold:0)"},
    {"NonMaxSuppressionV3",
     "non_max_suppression(boxes, scores, limit:0, iouThreshold:0, scoreThreshold:0)"},
    {"DrawBoundingBoxes", "tf.DrawBoundingBoxesV2"},
    {"ImageProjectiveTransformV2", "tf.ImageProjectiveTransformV3"},
    {"ExtractVolumePatches", "tf.ExtractImagePatches"},
};

}  // namespace

std::span<const Mapping> image_mappings() { return kMappings; }

}  // namespace nd::tensorflow
