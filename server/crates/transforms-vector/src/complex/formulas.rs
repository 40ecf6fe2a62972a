//! Complex functions of real and imaginary parts. Each rounds as `--convert-complex-to-standard` does.

use mlir_lens_dialects::Arith;
use mlir_lens_dialects::Math::{self, Absf, Atan2, Cos, Exp, Expm1, Log, Log1p, Powf, Rsqrt, Sin, Sqrt};
use mlir_lens_dialects_tensor::Complex;

use super::scalar::Scalar;

type Parts<'b> = [Scalar<'b>; 2];

/// The parts of the result of `kind`, given those of its operands. `None` if `kind` is not arithmetic.
pub(super) fn emit_formula<'b>(kind: Complex, operands: &[Scalar<'b>]) -> Option<Vec<Scalar<'b>>> {
    let parts = match (kind, operands) {
        (Complex::Re, &[a, _]) => return Some(vec![a]),
        (Complex::Im, &[_, b]) => return Some(vec![b]),
        (Complex::Abs, &[a, b]) => return Some(vec![emit_abs([a, b])]),
        (Complex::Angle, &[a, b]) => return Some(vec![emit_angle([a, b])]),
        (Complex::Eq, &[a, b, c, d]) => return Some(vec![a.compare("oeq", c) & b.compare("oeq", d)]),
        (Complex::Neq, &[a, b, c, d]) => return Some(vec![a.compare("une", c) | b.compare("une", d)]),
        (Complex::Create, &[a, b]) => [a, b],
        (Complex::Add, &[a, b, c, d]) => [a + c, b + d],
        (Complex::Sub, &[a, b, c, d]) => [a - c, b - d],
        (Complex::Mul, &[a, b, c, d]) => emit_mul([a, b], [c, d]),
        (Complex::Div, &[a, b, c, d]) => emit_div([a, b], [c, d]),
        (Complex::Pow, &[a, b, c, d]) => emit_pow([a, b], [c, d]),
        (Complex::Powi, &[a, b, n]) => emit_pow([a, b], [n.cast_like(Arith::Sitofp, a), a.emit_constant(0.0)]),
        (Complex::Atan2, &[a, b, c, d]) => emit_atan2([a, b], [c, d]),
        (Complex::Neg, &[a, b]) => [-a, -b],
        (Complex::Conj, &[a, b]) => [a, -b],
        (Complex::Sign, &[a, b]) => {
            let modulus = emit_abs([a, b]);
            (a.equals(0.0) & b.equals(0.0)).select_pair([a, b], [a / modulus, b / modulus])
        }
        (Complex::Sqrt, &[a, b]) => emit_sqrt([a, b]),
        (Complex::Rsqrt, &[a, b]) => emit_rsqrt([a, b]),
        (Complex::Exp, &[a, b]) => emit_exp([a, b]),
        (Complex::Expm1, &[a, b]) => emit_expm1([a, b]),
        (Complex::Log, &[a, b]) => emit_log([a, b]),
        (Complex::Log1p, &[a, b]) => emit_log1p([a, b]),
        (Complex::Sin, &[a, b]) => {
            let [growing, decaying] = emit_half_exponentials(b);
            [(growing + decaying) * a.call(Sin), (growing - decaying) * a.call(Cos)]
        }
        (Complex::Cos, &[a, b]) => {
            let [growing, decaying] = emit_half_exponentials(b);
            [(decaying + growing) * a.call(Cos), (decaying - growing) * a.call(Sin)]
        }
        (Complex::Tanh, &[a, b]) => emit_tanh([a, b]),
        (Complex::Tan, &[a, b]) => {
            let [real, imaginary] = emit_tanh([-b, a]);
            [imaginary, -real]
        }
        _ => return None,
    };
    Some(parts.into())
}

fn emit_mul<'b>([a, b]: Parts<'b>, [c, d]: Parts<'b>) -> Parts<'b> {
    [a * c - b * d, b * c + a * d]
}

/// Smith's algorithm, which avoids overflow. Where it gives two NaNs, the infinities and zeros of C's Annex G apply.
fn emit_div<'b>([a, b]: Parts<'b>, [c, d]: Parts<'b>) -> Parts<'b> {
    let (c_ratio, d_ratio) = (c / d, d / c);
    let (d_scale, c_scale) = (d + c_ratio * c, c + d_ratio * d);
    let quotient = c.call(Absf).compare("olt", d.call(Absf)).select_pair(
        [(a * c_ratio + b) / d_scale, (b * c_ratio - a) / d_scale],
        [(a + b * d_ratio) / c_scale, (b - a * d_ratio) / c_scale],
    );
    let [zero, one, infinity] = [0.0, 1.0, f64::INFINITY].map(|value| a.emit_constant(value));
    let emit_direction = |parts: Parts<'b>| parts.map(|part| part.is_infinite().select(one, zero).with_sign_of(part));
    let emit_scaled = |scale, [a, b]: Parts<'b>, [c, d]: Parts<'b>| [scale * (a * c + b * d), scale * (b * c - a * d)];
    let is_underflow = a.is_finite() & b.is_finite() & (c.is_infinite() | d.is_infinite());
    let limit = is_underflow.select_pair(emit_scaled(zero, [a, b], emit_direction([c, d])), quotient);
    let is_overflow = (a.is_infinite() | b.is_infinite()) & c.is_finite() & d.is_finite();
    let limit = is_overflow.select_pair(emit_scaled(infinity, emit_direction([a, b]), [c, d]), limit);
    let is_pole = !(a.is_nan() & b.is_nan()) & c.equals(0.0) & d.equals(0.0);
    let pole = infinity.with_sign_of(c);
    let limit = is_pole.select_pair([pole * a, pole * b], limit);
    (quotient[0].is_nan() & quotient[1].is_nan()).select_pair(limit, quotient)
}

/// The larger and the smaller magnitude, and the square of the smaller over the larger.
fn emit_magnitudes(parts: Parts<'_>) -> [Scalar<'_>; 3] {
    let [a, b] = parts.map(|part| part.call(Absf));
    let (larger, smaller) = (a.apply(Arith::Maximumf, [b]), a.apply(Arith::Minimumf, [b]));
    let ratio = smaller / larger;
    [larger, smaller, ratio * ratio]
}

/// The ratio of the magnitudes is NaN if both are zero or infinite.
fn replace_nan<'b>(value: Scalar<'b>, fallback: Scalar<'b>) -> Scalar<'b> {
    value.is_nan().select(fallback, value)
}

fn emit_abs(parts: Parts<'_>) -> Scalar<'_> {
    let [larger, smaller, square] = emit_magnitudes(parts);
    replace_nan(larger * (square + square.emit_constant(1.0)).call(Sqrt), smaller)
}

fn emit_angle([a, b]: Parts<'_>) -> Scalar<'_> {
    b.apply(Atan2, [a])
}

fn emit_sqrt([a, b]: Parts<'_>) -> Parts<'_> {
    let [zero, quarter, half, one, infinity, nan] =
        [0.0, 0.25, 0.5, 1.0, f64::INFINITY, f64::NAN].map(|value| a.emit_constant(value));
    let [larger, smaller, square] = emit_magnitudes([a, b]);
    let modulus = replace_nan(larger.call(Sqrt) * (square + one).apply(Powf, [quarter]), smaller);
    let angle = emit_angle([a, b]) * half;
    let sine = angle.call(Sin);
    let is_negative_infinity = a.equals(f64::NEG_INFINITY);
    let real = (is_negative_infinity & b.is_finite()).select(zero, modulus * angle.call(Cos));
    let real = (b.is_infinite() | a.equals(f64::INFINITY)).select(infinity, real);
    let imaginary = modulus.is_nan().select(nan, sine.equals(0.0).select(zero, modulus * sine));
    let imaginary = (b.is_infinite() | is_negative_infinity).select(infinity.with_sign_of(b), imaginary);
    modulus.equals(0.0).select_pair([zero, zero], [real, imaginary])
}

fn emit_rsqrt([a, b]: Parts<'_>) -> Parts<'_> {
    let [zero, one, infinity, nan] = [0.0, 1.0, f64::INFINITY, f64::NAN].map(|value| a.emit_constant(value));
    let [larger, smaller, square] = emit_magnitudes([a, b]);
    let modulus = replace_nan(larger.call(Rsqrt) * (square + one).call(Rsqrt).call(Sqrt), smaller.call(Rsqrt));
    let angle = emit_angle([a, b]) * a.emit_constant(-0.5);
    let root = ((b.is_infinite() & a.is_nan()) | a.is_infinite()).select_pair(
        [zero.with_sign_of(a), -zero.with_sign_of(b)],
        [modulus * angle.call(Cos), modulus * angle.call(Sin)],
    );
    (a.equals(0.0) & b.equals(0.0)).select_pair([infinity, nan], root)
}

fn emit_exp([a, b]: Parts<'_>) -> Parts<'_> {
    let (modulus, root) = (a.call(Exp), (a * a.emit_constant(0.5)).call(Exp));
    // The product may be finite although the modulus is not.
    let is_overflow = modulus.equals(f64::INFINITY);
    let [real, imaginary] =
        [b.call(Cos), b.call(Sin)].map(|factor| is_overflow.select(root * factor * root, modulus * factor));
    [real, b.equals(0.0).select(b.emit_constant(0.0), imaginary)]
}

fn emit_expm1([a, b]: Parts<'_>) -> Parts<'_> {
    let (growth, cosine_minus_one, one) = (a.call(Expm1), emit_cosm1(b), a.emit_constant(1.0));
    let imaginary = b.equals(0.0).select(b.emit_constant(0.0), (growth + one) * b.call(Sin));
    [growth * (cosine_minus_one + one) + cosine_minus_one, imaginary]
}

/// `cos(x) - 1`, by the Cephes polynomial in `x * x` where `|x| < pi / 4`.
fn emit_cosm1(x: Scalar<'_>) -> Scalar<'_> {
    const COEFFICIENTS: [f64; 7] = [
        4.737750796424621e-14,
        -1.147028484342536e-11,
        2.087675428708152e-9,
        -2.755731921499979e-7,
        2.480158730157055e-5,
        -0.0013888888888888872,
        0.041666666666666664,
    ];
    let square = x * x;
    let [leading, others @ ..] = COEFFICIENTS.map(|value| x.emit_constant(value));
    let polynomial = others.into_iter().fold(leading, |sum, coefficient| sum.apply(Math::Fma, [square, coefficient]));
    let near_zero = square * square * polynomial + x.emit_constant(-0.5) * square;
    square.compare("oge", x.emit_constant(0.61685)).select(x.call(Cos) - x.emit_constant(1.0), near_zero)
}

fn emit_log(parts: Parts<'_>) -> Parts<'_> {
    [emit_abs(parts).call(Log), emit_angle(parts)]
}

fn emit_log1p([a, b]: Parts<'_>) -> Parts<'_> {
    let one = a.emit_constant(1.0);
    let shifted = a + one;
    let [larger, smaller, square] = emit_magnitudes([shifted, b]);
    let larger_minus_one = shifted.compare("ogt", b.call(Absf)).select(a, larger - one);
    let real = a.emit_constant(0.5) * square.call(Log1p) + larger_minus_one.call(Log1p);
    [replace_nan(real, smaller), emit_angle([shifted, b])]
}

/// `exp(x) / 2` and `exp(-x) / 2`.
fn emit_half_exponentials(x: Scalar<'_>) -> Parts<'_> {
    let (half, exponential) = (x.emit_constant(0.5), x.call(Exp));
    [half * exponential, half / exponential]
}

fn emit_tanh([a, b]: Parts<'_>) -> Parts<'_> {
    let [zero, one, four, nan] = [0.0, 1.0, 4.0, f64::NAN].map(|value| a.emit_constant(value));
    let (doubled, cosine) = (a + a, b.call(Cos));
    let (growing, decaying) = (doubled.call(Expm1), (-doubled).call(Expm1));
    let (sum, numerator) = (growing + decaying, four * (cosine * b.call(Sin)));
    let denominator = sum + cosine * cosine * four;
    let real = sum.equals(f64::INFINITY).select(one.with_sign_of(a), (growing - decaying) / denominator);
    let (is_infinite, is_nan) = (a.is_infinite(), numerator.is_nan());
    let is_real = b.equals(0.0) | (is_infinite & is_nan);
    [(is_nan & !is_infinite).select(nan, real), is_real.select(zero, numerator / denominator)]
}

fn emit_pow<'b>([a, b]: Parts<'b>, [c, d]: Parts<'b>) -> Parts<'b> {
    let [zero, one, infinity] = [0.0, 1.0, f64::INFINITY].map(|value| a.emit_constant(value));
    let (modulus, angle) = (emit_abs([a, b]), emit_angle([a, b]));
    let scale = modulus.apply(Powf, [c]) * (-d * angle).call(Exp);
    let phase = c * angle + d * modulus.call(Log);
    let (has_real_base, has_real_exponent) = (b.equals(0.0), d.equals(0.0));
    let has_infinite_base = a.equals(f64::INFINITY) & has_real_base & has_real_exponent;
    // A later case takes precedence.
    let real_cases = [
        (modulus.equals(0.0) & has_real_exponent & c.compare("oge", zero), zero),
        ((c.equals(0.0) & has_real_exponent) | (a.equals(1.0) & has_real_base), one),
        (has_infinite_base & c.compare("ogt", zero), infinity),
        (has_infinite_base & c.compare("olt", zero), zero),
    ];
    let general = [scale * phase.call(Cos), scale * phase.call(Sin)];
    real_cases.into_iter().fold(general, |power, (condition, real)| condition.select_pair([real, zero], power))
}

/// `-i * log((x + i * y) / sqrt(x * x + y * y))`.
fn emit_atan2<'b>(y: Parts<'b>, x: Parts<'b>) -> Parts<'b> {
    let [zero, one, minus_one] = [0.0, 1.0, -1.0].map(|value| x[0].emit_constant(value));
    let emit_add = |[a, b]: Parts<'b>, [c, d]: Parts<'b>| [a + c, b + d];
    let radius = emit_sqrt(emit_add(emit_mul(x, x), emit_mul(y, y)));
    emit_mul([zero, minus_one], emit_log(emit_div(emit_add(x, emit_mul([zero, one], y)), radius)))
}
