//! Packs and hashes the keys of a chunk's pending calls.

use super::{CallInfo, ChunkCalls, HashedCall, MAX_PENDING, context};
use crate::gemm::{AbsentStyle, Attrs, Dim, Gemm, Scalar};
use crate::tally::attrs::{AttrsId, HiddenAttrs, KeyAttrs, MAX_WORDS};
use crate::tally::key::{AlignedHead, high_halves, pack_head, widen};
use crate::tally::packing::{KeptAttrs, Pack, WholeCall, pack_cost};
use crate::tally::selection::Fit;
use crate::tally::{FittedCall, Plan};
use crate::vector::Simd;

impl ChunkCalls {
    /// Each step has a loop of its own, which lets the compiler keep it in vector registers.
    #[inline(always)]
    pub(super) fn push_keys(&mut self, calls: &[Gemm], packing: &impl Pack, plan: &Plan) {
        let first = self.heads.len();
        let has_large_dim = self.push_heads(calls.iter(), packing);
        match packing.kept_attrs() {
            KeptAttrs::OnlyTypes => self.push_attrs(calls, packing, plan, HiddenAttrs::words),
            KeptAttrs::NoScalars => self.push_attrs(
                calls,
                packing,
                plan,
                #[inline(always)]
                |call| {
                    let mut attrs = Attrs::of(call);
                    (attrs.alpha, attrs.beta) = (Scalar::UNKNOWN, Scalar::UNKNOWN);
                    attrs.words()
                },
            ),
            KeptAttrs::All => self.push_attrs(
                calls,
                packing,
                plan,
                #[inline(always)]
                |call| Attrs::of(call).words(),
            ),
        }
        if has_large_dim || !packing.cost_columns().is_empty() {
            for (handle, call) in (first..).zip(calls) {
                self.push_tail(handle, call, packing, plan);
            }
        }
    }

    /// Returns whether any of the keys needs a tail for its dims.
    #[inline(always)]
    fn push_heads<'a>(
        &mut self,
        calls: impl Iterator<Item = &'a Gemm>,
        packing: &impl Pack,
    ) -> bool {
        let (fields, mut any_bits) = (packing.head_fields(), [0; Dim::COUNT]);
        // If this loop filled a slice, the compiler would make it far slower with vectors across calls.
        for call in calls {
            let (dims, names) = fields(call);
            any_bits = std::array::from_fn(|i| any_bits[i] | dims[i]);
            self.heads.push(AlignedHead(pack_head(&dims, names)));
        }
        high_halves(&any_bits) != 0
    }

    #[inline(always)]
    fn push_attrs<const N: usize>(
        &mut self,
        calls: &[Gemm],
        packing: &impl Pack,
        plan: &Plan,
        cache_key: impl Fn(&Gemm) -> [u64; N],
    ) {
        let (first, file) = (self.info.len(), if plan.needs_file { self.file } else { None });
        let kept = CallInfo { attrs: AttrsId::default(), is_kept: Ok(true) };
        self.info.resize(first + calls.len(), kept);
        for (info, call) in self.info[first..].iter_mut().zip(calls) {
            let attrs = || (packing.attrs(call, file), HiddenAttrs::of(call));
            info.attrs = self.attrs.intern(cache_key(call), attrs, &plan.hasher.random);
        }
    }

    #[inline(always)]
    pub(super) fn push_fitted(&mut self, calls: &[Gemm], fit: &Fit, plan: &Plan) {
        let mut fitted = std::mem::take(&mut self.fitted);
        fitted.clear();
        fit(calls, &mut fitted);
        let first = self.heads.len();
        let has_large_dim = self.push_heads(fitted.iter().map(|it| &it.call), &WholeCall);
        for (logged, FittedCall { call, caveats, is_left_out }) in calls.iter().zip(&fitted) {
            let transposes = [logged.trans_a, logged.trans_b];
            let [types, source] = HiddenAttrs::words(logged);
            let [a, b] = transposes.map(|it| it.map_or(0, |it| it as u64));
            let mut words = [0; MAX_WORDS];
            words[..3].copy_from_slice(&[types, source | a << 16 | b << 24, caveats.to_bits()]);
            words[3..].copy_from_slice(&Attrs::of(call).words());
            let attrs = || {
                let key = KeyAttrs { is_left_out: *is_left_out, ..WholeCall.attrs(call, None) };
                (key, HiddenAttrs { transposes, caveats: *caveats, ..HiddenAttrs::of(logged) })
            };
            let attrs = self.attrs.intern(words, attrs, &plan.hasher.random);
            self.info.push(CallInfo { attrs, is_kept: Ok(true) });
        }
        if has_large_dim {
            for (handle, FittedCall { call, .. }) in (first..).zip(&fitted) {
                self.push_tail(handle, call, &WholeCall, plan);
            }
        }
        self.fitted = fitted;
    }

    /// Hashes the keys of the calls from handle `first` on, and lists each for its partition.
    #[inline(always)]
    pub(super) fn assign_to_partitions(
        &mut self,
        simd: Simd,
        calls: &[Gemm],
        first: usize,
        plan: &Plan,
    ) {
        let (heads, info) = (&self.heads[first..], &self.info[first..]);
        // The kept calls are compacted without a branch, which `--where` would often mispredict.
        let (mut hashed, mut kept) = ([HashedCall::default(); MAX_PENDING], 0);
        for (handle, (AlignedHead(head), info)) in (first as u32..).zip(heads.iter().zip(info)) {
            let hash = plan.hasher.hash(simd, head) ^ info.attrs.key_hash;
            hashed[kept % MAX_PENDING] = HashedCall { handle, hash };
            kept += usize::from(!plan.stores_every_shape | (info.is_kept != Ok(false)));
        }
        if self.tails.has_any_from(first) {
            for HashedCall { handle, hash } in &mut hashed[..kept] {
                *hash ^= plan.hasher.hash_tail(self.tails.get(*handle as usize));
            }
        }
        if let [only] = &mut self.by_partition[..] {
            return only.extend_from_slice(&hashed[..kept]);
        }
        for &call in &hashed[..kept] {
            let partition = partition_of(&calls[call.handle as usize - first], plan);
            self.by_partition[partition].push(call);
        }
    }

    /// Appends the high halves of large dims, and any computed cells such as `flops`.
    #[inline(never)]
    fn push_tail(&mut self, handle: usize, call: &Gemm, packing: &impl Pack, plan: &Plan) {
        widen(&mut self.heads[handle].0, &packing.head_fields()(call).0, &mut self.tails.bytes);
        for column in packing.cost_columns() {
            match column.cell(call, AbsentStyle::AsStandIn, context(None, plan)) {
                Ok(cell) => pack_cost(cell, &mut self.tails.bytes),
                Err(overflow) => self.info[handle].is_kept = Err(overflow),
            }
        }
        self.tails.close(handle);
    }
}

#[inline(always)]
fn partition_of(gemm: &Gemm, plan: &Plan) -> usize {
    let hash =
        plan.hasher.random.hash_one((gemm.dims[Dim::M], gemm.dims[Dim::N], gemm.dims[Dim::K]));
    ((u64::from(hash as u32) * plan.partitions as u64) >> 32) as usize
}
