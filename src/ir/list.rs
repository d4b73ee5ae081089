//! The lists that ops, blocks and values give.

/// What the IR had when it was asked, so a pass may change the IR while it goes through the list.
/// It is an iterator, and derefs to the items that are left.
#[derive(Clone)]
pub(crate) struct List<T>(std::vec::IntoIter<T>);

impl<T> List<T> {
    pub(crate) fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The items that pass a test, all of which are tested now.
    pub(crate) fn only(self, test: impl FnMut(&T) -> bool) -> Self {
        self.filter(test).collect()
    }
}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self(Default::default())
    }
}

impl<T> FromIterator<T> for List<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self(Vec::from_iter(items).into_iter())
    }
}

impl<T> Iterator for List<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        self.0.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl<T> DoubleEndedIterator for List<T> {
    fn next_back(&mut self) -> Option<T> {
        self.0.next_back()
    }
}

impl<T> ExactSizeIterator for List<T> {}

impl<T> std::ops::Deref for List<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        self.0.as_slice()
    }
}

impl<T> std::ops::DerefMut for List<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        self.0.as_mut_slice()
    }
}
