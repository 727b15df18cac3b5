//! The fixed set of options: what changes the work of a call besides its sizes and types.

/// The options that take a value come first, and then the switches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OptionKey {
    Activation,
    BiasSource,
    BiasType,
    Flags,
    /// The number of ragged groups in a grouped product.
    Groups,
    ScaleA,
    ScaleB,
    ScaleC,
    ScaleD,
    AlphaVector,
    Aux,
    Bias,
    Gradient,
    SwizzleA,
    SwizzleB,
}

impl OptionKey {
    pub const WITH_VALUES: usize = Self::AlphaVector as usize;
    pub const SCALES: [Self; 4] = [Self::ScaleA, Self::ScaleB, Self::ScaleC, Self::ScaleD];

    /// Every option with its name, sorted by name.
    pub const NAMED: [(Self, &str); 15] = [
        (Self::Activation, "activation"),
        (Self::AlphaVector, "alpha_vector"),
        (Self::Aux, "aux"),
        (Self::Bias, "bias"),
        (Self::BiasSource, "bias_source"),
        (Self::BiasType, "bias_type"),
        (Self::Flags, "flags"),
        (Self::Gradient, "gradient"),
        (Self::Groups, "groups"),
        (Self::ScaleA, "scale_a"),
        (Self::ScaleB, "scale_b"),
        (Self::ScaleC, "scale_c"),
        (Self::ScaleD, "scale_d"),
        (Self::SwizzleA, "swizzle_a"),
        (Self::SwizzleB, "swizzle_b"),
    ];

    pub fn all() -> impl Iterator<Item = Self> {
        Self::NAMED.into_iter().map(|(key, _)| key)
    }

    pub fn find(name: &str) -> Option<Self> {
        Self::NAMED.into_iter().find(|&(_, known)| known == name).map(|(key, _)| key)
    }

    pub fn is_scale(self) -> bool {
        Self::SCALES.contains(&self)
    }

    /// Whether the option is only ever on or off.
    pub fn is_switch(self) -> bool {
        self as usize >= Self::WITH_VALUES
    }
}
