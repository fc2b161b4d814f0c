//! A cursor over big-endian bytes that reports running off the end as an error.

use super::FormatError;
use super::error::require;

#[derive(Clone)]
pub(crate) struct Reader<'a> {
    rest: &'a [u8],
}

impl<'a> Reader<'a> {
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        Reader { rest: bytes }
    }

    /// Decodes `bytes` to their end.
    #[inline]
    pub fn whole<T>(
        bytes: &'a [u8],
        what: &str,
        decode: impl FnOnce(&mut Self) -> Result<T, FormatError>,
    ) -> Result<T, FormatError> {
        let mut reader = Reader::new(bytes);
        let decoded = decode(&mut reader)?;
        reader.finish(what)?;
        Ok(decoded)
    }

    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    #[inline]
    pub fn take(&mut self, length: usize) -> Result<&'a [u8], FormatError> {
        match self.rest.split_off(..length) {
            Some(taken) => Ok(taken),
            None => Err(FormatError::Truncated),
        }
    }

    #[inline]
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N], FormatError> {
        let Some((taken, rest)) = self.rest.split_first_chunk() else { return Err(FormatError::Truncated) };
        self.rest = rest;
        Ok(*taken)
    }

    #[inline]
    pub fn u8(&mut self) -> Result<u8, FormatError> {
        self.array().map(u8::from_be_bytes)
    }

    #[inline]
    pub fn u16(&mut self) -> Result<u16, FormatError> {
        self.array().map(u16::from_be_bytes)
    }

    #[inline]
    pub fn u32(&mut self) -> Result<u32, FormatError> {
        self.array().map(u32::from_be_bytes)
    }

    /// Reads a pool index in which 0 stands for nothing.
    pub fn optional_index<T>(
        &mut self,
        look_up: impl FnOnce(u16) -> Result<T, FormatError>,
    ) -> Result<Option<T>, FormatError> {
        match self.u16()? {
            0 => Ok(None),
            index => look_up(index).map(Some),
        }
    }

    /// Reads a two-byte count and that many items.
    #[inline]
    pub fn list<T>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Result<T, FormatError>,
    ) -> Result<Vec<T>, FormatError> {
        let count = usize::from(self.u16()?);
        let mut items = Vec::with_capacity(count.min(self.rest.len()));
        for _ in 0..count {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Fails if bytes are left. `what` names the structure in the message.
    pub fn finish(self, what: &str) -> Result<(), FormatError> {
        require!(self.rest.is_empty(), "Extra bytes at the end of {what}");
        Ok(())
    }
}
