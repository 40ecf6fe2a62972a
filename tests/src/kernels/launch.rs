//! A run of a kernel, with what its buffers hold before and after.

use anyhow::{Context, Result, bail, ensure};

use crate::support::vulkan::Lavapipe;

/// Vulkan lets `sin` and `cos` be off by 2^-11.
const TOLERANCE: f64 = 5e-4;

pub struct Launch {
    pub kernel: String,
    pub groups: [u32; 3],
    pub buffers: Vec<Buffer>,
}

pub struct Buffer {
    /// `f32`, `f64`, or an integer type of whole bytes, whose values are signed.
    element: String,
    before: Vec<f64>,
    after: Vec<f64>,
}

impl Buffer {
    pub fn changed(element: &str, before: Vec<f64>, after: Vec<f64>) -> Self {
        Self { element: element.into(), before, after }
    }

    pub fn input(element: &str, values: &[f64]) -> Self {
        Self::changed(element, values.into(), values.into())
    }

    pub fn output(element: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let after = Vec::from_iter(values);
        Self::changed(element, vec![77.0; after.len()], after)
    }

    fn element_bytes(&self) -> usize {
        self.element[1..].parse().unwrap_or(8) / 8
    }

    fn encode(&self) -> Vec<u8> {
        let bits = |&value: &f64| match &*self.element {
            "f32" => (value as f32).to_bits().into(),
            "f64" => value.to_bits(),
            _ => value as i64 as u64,
        };
        self.before.iter().flat_map(|value| bits(value).to_le_bytes().into_iter().take(self.element_bytes())).collect()
    }

    fn compare(&self, bytes: &[u8]) -> Result<()> {
        ensure!(self.before.len() == self.after.len(), "it is stated with two lengths");
        for (at, (bytes, &wanted)) in bytes.chunks(self.element_bytes()).zip(&self.after).enumerate() {
            let (bits, spare) =
                (bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte)), 64 - 8 * bytes.len());
            let (found, tolerance) = match &*self.element {
                "f32" => (f32::from_bits(bits as u32).into(), TOLERANCE),
                "f64" => (f64::from_bits(bits), 1e-12),
                _ => (((bits as i64) << spare >> spare) as f64, 0.0),
            };
            let is_near = wanted.is_finite() && (found - wanted).abs() <= tolerance * wanted.abs().max(1e-3);
            let is_same = found == wanted || (found.is_nan() && wanted.is_nan());
            ensure!(is_same || is_near, "element {at} is {found}, and should be {wanted}");
        }
        Ok(())
    }
}

impl Launch {
    pub fn new(kernel: &str, groups: u32, buffers: Vec<Buffer>) -> Self {
        Self { kernel: kernel.into(), groups: [groups, 1, 1], buffers }
    }

    /// Reads each `// launch KERNEL X Y Z`, and after it a `// buffer TYPE BEFORE… [-> AFTER…]` for each binding.
    pub fn stated_in(text: &str) -> Result<Vec<Self>> {
        let mut launches = vec![];
        for line in text.lines() {
            match line.split_whitespace().collect::<Vec<_>>()[..] {
                ["//", "launch", kernel, x, y, z] => launches.push(Self {
                    kernel: kernel.into(),
                    groups: [x.parse()?, y.parse()?, z.parse()?],
                    buffers: vec![],
                }),
                ["//", "launch", ..] => bail!("cannot read `{line}`"),
                ["//", "buffer", element, ref words @ ..] => {
                    let numbers = |words: &[&str]| words.iter().map(|word| word.parse()).collect::<Result<Vec<_>, _>>();
                    let lists = words.split(|&word| word == "->").map(numbers).collect::<Result<Vec<_>, _>>()?;
                    let buffer = match &lists[..] {
                        [before, after] if before.is_empty() => Buffer::output(element, after.clone()),
                        [before, after] => Buffer::changed(element, before.clone(), after.clone()),
                        _ => Buffer::input(element, &lists[0]),
                    };
                    launches.last_mut().context("a buffer stands before its launch")?.buffers.push(buffer);
                }
                _ => {}
            }
        }
        Ok(launches)
    }

    pub fn check(&self, driver: &Lavapipe, binary: &[u8]) -> Result<()> {
        let mut contents: Vec<_> = self.buffers.iter().map(Buffer::encode).collect();
        driver.dispatch(binary, &self.kernel, self.groups, &mut contents)?;
        let compare = |(at, (buffer, bytes)): (usize, (&Buffer, Vec<u8>))| {
            buffer.compare(&bytes).with_context(|| format!("buffer {at} of @{}", self.kernel))
        };
        self.buffers.iter().zip(contents).enumerate().try_for_each(compare)
    }
}
