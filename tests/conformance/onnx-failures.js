import { differs, outOfScope } from './failure-kinds.js';

const each = (failure, prefix, endings) => endings.map((ending) => [prefix + ending, failure]);

const LAST_CORNER = 'onnxruntime and PyTorch align the last corner, which the reference misses';

/** The cases of ONNX's suite that do not pass, each with its reason and its very error. */
export const ONNX_FAILURES = Object.fromEntries([
  ...each(outOfScope('ImageDecoder'), 'node/test_image_decoder_decode_', [
    'bmp_rgb',
    'jpeg_bgr',
    'jpeg_rgb',
    'png_rgb',
    'tiff_rgb',
    'webp_rgb',
  ]),
  ...each(outOfScope('TfIdfVectorizer'), 'node/test_tfidfvectorizer_tf_', [
    'batch_onlybigrams_skip0',
    'batch_onlybigrams_skip5',
    'batch_uniandbigrams_skip5',
    'onlybigrams_levelempty',
    'uniandbigrams_skip5',
  ]),
  ...each(
    differs(
      'the recording has a rounding error of 1.9e-7, beyond its atol, where we give the exact 0',
      /^y: element \d+: expected \S+e-7, got -?0$/,
    ),
    'node/test_dft_inverse',
    ['', '_opset19'],
  ),
  [
    'node/test_resize_downsample_scales_linear_align_corners',
    differs(LAST_CORNER, 'Y: element 1: expected 3.142857074737549, got 4'),
  ],
  [
    'node/test_resize_downsample_scales_cubic_align_corners',
    differs(LAST_CORNER, 'Y: element 1: expected 2.3951916694641113, got 2.5'),
  ],
  [
    'node/test_maxunpool_export_with_output_shape',
    differs(
      'onnxruntime and PyTorch count the indices within output_shape',
      'y: element 5: expected 0, got 5',
    ),
  ],
]);
