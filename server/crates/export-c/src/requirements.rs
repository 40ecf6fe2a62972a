//! What lowered code needs of the compiler and its target, stated so that the C is right or fails to compile.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Requirement {
    /// `size_t` has exactly this width, which the user stated for `index`.
    IndexBits(u32),
    MinIndexBits(u32),
    Int32,
    Long64,
    Double64,
    NoExcessPrecision,
    NoContraction,
    NoAddSubFusion,
}

/// x87 arithmetic rounds a `double` twice, whatever the casts.
const NO_EXCESS_PRECISION: &str = r#"#if defined(__i386__) && defined(__GNUC__) && !defined(__clang__)
#pragma GCC target("sse2", "fpmath=sse")
#elif FLT_EVAL_METHOD != 0 && FLT_EVAL_METHOD < 16
#error "float operations must not have excess precision: on x86, compile with -msse2 -mfpmath=sse"
#endif"#;

/// GCC ignores the standard pragma.
const NO_CONTRACTION: &str = r#"#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC optimize("fp-contract=off")
#else
#pragma STDC FP_CONTRACT OFF
#endif"#;

/// Its vectorizer fuses a product with a pair of a sum and a difference, whatever `fp-contract` says.
const NO_ADD_SUB_FUSION: &str = r#"#if defined(__GNUC__) && !defined(__clang__) && __GNUC__ < 13 && defined(__FP_FAST_FMA)
#pragma GCC optimize("no-tree-loop-vectorize", "no-tree-slp-vectorize")
#endif"#;

impl Requirement {
    /// The header that defines the macros which the directives test.
    pub fn get_header(self) -> Option<&'static str> {
        match self {
            Self::IndexBits(_) | Self::MinIndexBits(_) => Some("stdint.h"),
            Self::Int32 | Self::Long64 => Some("limits.h"),
            Self::Double64 | Self::NoExcessPrecision => Some("float.h"),
            Self::NoContraction | Self::NoAddSubFusion => None,
        }
    }

    pub fn format_directives(self) -> String {
        let fail_if = |condition: &str, message: &str| format!("#if {condition}\n#error \"{message}\"\n#endif");
        match self {
            Self::IndexBits(bits) => fail_if(
                &format!("SIZE_MAX != UINT{bits}_MAX"),
                &format!("index has {bits} bits here, so size_t must too"),
            ),
            Self::MinIndexBits(bits) => fail_if(
                &format!("SIZE_MAX < UINT{bits}_MAX"),
                &format!("index needs {bits} bits here: for a narrower size_t, lower with --index-bitwidth"),
            ),
            Self::Int32 => fail_if("INT_MAX < 0x7FFFFFFF", "i32 is passed as int, which must have 32 bits"),
            Self::Long64 => fail_if("LONG_MAX <= 0x7FFFFFFF", "i64 is passed as long, which must have 64 bits"),
            Self::Double64 => fail_if("DBL_MANT_DIG != 53", "f64 needs a 64-bit double"),
            Self::NoExcessPrecision => NO_EXCESS_PRECISION.into(),
            Self::NoContraction => NO_CONTRACTION.into(),
            Self::NoAddSubFusion => NO_ADD_SUB_FUSION.into(),
        }
    }
}
