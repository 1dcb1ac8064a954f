#include "import/tensorflow/mappings/families.h"

namespace nd::tensorflow {
namespace {

constexpr Mapping kMappings[] = {
    {"OneHot", "onehot(indices, depth:0, on, off, axis=@axis, dtype=@T)"},
    {"Rank", "rank(x)"},
    {"VariableShape", "tf.Shape"},
    {"ExpandDims", "expand_dims(x, axis)"},
    {"Transpose", "transpose(x, axes:1)"},
    {"ReverseV2", "flip(x, axis:1)"},
    {"Roll", "roll(x, shift, axis)"},
    {"BroadcastTo", "broadcast_to(x, shape:1)"},
    {"Pack", "stack(arrays, axis=@axis)"},
    {"Concat", "concat(axis, arrays)"},
    {"ConcatV2", "concat(arrays, axis)"},
    {"ParallelConcat", "concat(arrays, _=@shape)"},
    {"Pad", "tf.PadV2"},
    {"Fill", "full(shape, fillValue:0)"},
    {"Empty", "zeros(shape:1, dtype=@dtype, _=@init)"},
    {"ZerosLike", "zeros_like(x)"},
    {"OnesLike", "ones_like(x)"},

    {"Gather ResourceGather", "tf.GatherV2"},
    {"ResourceGatherNd", "tf.GatherNd"},
    {"TensorScatterAdd ScatterNdNonAliasingAdd",
     "tf.TensorScatterUpdate(tensor, indices, updates, combine='add', "
     "bad_indices_policy=@bad_indices_policy)"},
    {"TensorScatterMin",
     "tf.TensorScatterUpdate(tensor, indices, updates, combine='min', "
     "bad_indices_policy=@bad_indices_policy)"},
    {"TensorScatterMax",
     "tf.TensorScatterUpdate(tensor, indices, updates, combine='max', "
     "bad_indices_policy=@bad_indices_policy)"},
    {"InplaceAdd", "tf.InplaceUpdate(x, i, v, combine='add')"},
    {"ParallelDynamicStitch", "tf.DynamicStitch"},
    {"UniqueV2", "tf.Unique"},
    {"UniqueWithCountsV2", "tf.UniqueWithCounts"},
    {"UpperBound", "tf.LowerBound(sorted_inputs, values, out_type=@out_type, after_ties=true)"},

    {"SegmentSum", "tf._Segment(data, segment_ids, by='sum')"},
    {"SegmentProd", "tf._Segment(data, segment_ids, by='prod')"},
    {"SegmentMin", "tf._Segment(data, segment_ids, by='min')"},
    {"SegmentMax", "tf._Segment(data, segment_ids, by='max')"},
    {"SegmentMean", "tf._Segment(data, segment_ids, by='mean')"},
    {"UnsortedSegmentSum", "segment_sum(data, segmentIds, numSegments)"},
    {"UnsortedSegmentProd", "segment_prod(data, segmentIds, numSegments)"},
    {"UnsortedSegmentMin", "tf._UnsortedExtreme(data, segment_ids, num_segments, is_max=false)"},
    {"UnsortedSegmentMax", "tf._UnsortedExtreme(data, segment_ids, num_segments, is_max=true)"},
    {"SparseSegmentSum SparseSegmentSumWithNumSegments",
     "tf._SparseSegment(data, indices, segment_ids, num_segments, by='sum', _=@sparse_gradient)"},
    {"SparseSegmentMean SparseSegmentMeanWithNumSegments",
     "tf._SparseSegment(data, indices, segment_ids, num_segments, by='mean', _=@sparse_gradient)"},
    {"SparseSegmentSqrtN SparseSegmentSqrtNWithNumSegments",
     "tf._SparseSegment(data, indices, segment_ids, num_segments, by='sqrtn', _=@sparse_gradient)"},

    {"MatrixDiag MatrixDiagV2",
     "tf.MatrixDiagV3(input, k, num_rows, num_cols, padding_value, align='LEFT_LEFT')"},
    {"MatrixDiagPart MatrixDiagPartV2",
     "tf.MatrixDiagPartV3(input, k, padding_value, align='LEFT_LEFT')"},
    {"MatrixSetDiag MatrixSetDiagV2", "tf.MatrixSetDiagV3(input, diagonal, k, align='LEFT_LEFT')"},

    {"TensorArrayV3",
     "tf._TensorArray(size, dtype=@dtype, shape=@element_shape, grows=@dynamic_size, "
     "_=@clear_after_read|@identical_element_shapes|@tensor_array_name)"},
    {"EmptyTensorList",
     "tf.TensorListReserve(element_shape, _, num_elements=0, element_dtype=@element_dtype)"},
    {"TensorListScatterV2", "tf.TensorListScatter"},
    {"TensorListConcat", "tf.TensorListConcatV2"},
};

}  // namespace

std::span<const Mapping> array_mappings() { return kMappings; }

}  // namespace nd::tensorflow
