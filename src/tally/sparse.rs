//! Lists that end at the last row that needs them, so that what a run never uses takes no memory.

/// The item at `index`, for which the list is lengthened if need be.
#[inline(always)]
pub fn item<T: Default>(list: &mut Vec<T>, index: usize) -> &mut T {
    if list.len() <= index {
        list.resize_with(index + 1, T::default);
    }
    &mut list[index]
}
