//! What the kernels in `fixtures/kernels` compute, in plain Rust.

use fastrand::Rng;

use super::launch::{Buffer, Launch};

pub fn launch_of(kernel: &str) -> Option<Launch> {
    let mut rng = Rng::with_seed(1);
    let mut bytes = |count| (0..count).map(|_| f64::from(rng.i8(..))).collect::<Vec<_>>();
    let (groups, buffers) = match kernel {
        "blur_affine_subview" => {
            let x = bytes(1024);
            let blur = |row: &[f64], at: usize| (row[at.max(1) - 1] + row[at] + row[(at + 1).min(15)]) / 3.0;
            let y = x.chunks(16).flat_map(|row| (0..16).map(move |at| blur(row, at)));
            ([1, 1, 1], vec![Buffer::input("f32", &x), Buffer::output("f32", y)])
        }
        "histogram_atomic" => {
            let x = bytes(1024);
            let bins = (0..16).map(|bin| x.iter().filter(|&&value| value as i32 >> 4 & 15 == bin).count() as f64);
            ([16, 1, 1], vec![Buffer::input("i32", &x), Buffer::changed("i32", vec![0.0; 16], bins.collect())])
        }
        "matmul_tiled" => {
            let (a, b) = (bytes(1024), bytes(1024));
            let product = (0..1024).map(|at| (0..32).map(|k| a[at / 32 * 32 + k] * b[k * 32 + at % 32]).sum());
            ([4, 4, 1], vec![Buffer::input("f32", &a), Buffer::input("f32", &b), Buffer::output("f32", product)])
        }
        "median_local_i8" => {
            let x = bytes(192);
            let medians = x.chunks(3).map(|three| {
                let mut sorted = three.to_vec();
                sorted.sort_by(f64::total_cmp);
                sorted[1]
            });
            ([1, 1, 1], vec![Buffer::input("i8", &x), Buffer::output("i32", medians)])
        }
        "requant_i8_emulated" => {
            let x = bytes(256);
            let y = x.iter().map(|value| ((value * 181.0 + 64.0) / 128.0).floor().clamp(-128.0, 127.0));
            ([4, 1, 1], vec![Buffer::input("i8", &x), Buffer::output("i8", y)])
        }
        "saxpy_guarded" => {
            let (x, y) = (bytes(128), bytes(128));
            let sums = (0..128).map(|at| if at < 100 { 2.5 * x[at] + y[at] } else { y[at] }).collect();
            ([2, 1, 1], vec![Buffer::input("f32", &x), Buffer::changed("f32", y, sums), Buffer::input("i32", &[100.0])])
        }
        "softmax_private" => {
            let x: Vec<_> = bytes(512).iter().map(|value| value / 32.0).collect();
            let total = |row: &[f64]| row.iter().map(|value| value.exp()).sum::<f64>();
            let y = x.chunks(8).flat_map(|row| row.iter().map(move |value| value.exp() / total(row)));
            ([1, 1, 1], vec![Buffer::input("f32", &x), Buffer::output("f32", y)])
        }
        "vec4_window" => {
            let x = bytes(1024);
            let y = (0..256).map(|at| (0..4).map(|sample| x[at / 4 * 16 + sample * 4 + at % 4]).sum());
            ([1, 1, 1], vec![Buffer::input("f32", &x), Buffer::output("f32", y)])
        }
        _ => return None,
    };
    Some(Launch { kernel: kernel.into(), groups, buffers })
}
