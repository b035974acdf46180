"""Count the words of texts without the GIL, and without a Python object per word.

This is the compiled twin of `split_words` and `phrases` in _vectorizers/words.py, where the rules
are explained. It holds no Unicode data: _vectorizers/counting.py describes each character to it.
"""

include "arrays.pxi"

from cpython.unicode cimport PyUnicode_DATA, PyUnicode_FromKindAndData, PyUnicode_KIND
from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free, realloc

from mmap import ACCESS_COPY, mmap
from unicodedata import is_normalized

cdef extern from "Python.h":
    intp PyUnicode_GetLength(text) except -1

# A glyph is a character as it is counted: its code << 8, three flags, and its kind.
ctypedef uint32_t Glyph

cdef enum:  # the kinds, in the order of `_KINDS`
    OTHER, MIDDLE, JOINER, MARK, LETTER, HEBREW, LATIN, EMOJI, HALF_FLAG, HAN, HIRAGANA, KATAKANA
    HANGUL, UNIT_LETTER, VOWEL_BEFORE, VOWEL_AFTER, UNIT_MARK, STACKER

cdef enum:
    KIND = 31
    KNOWN = 32  # the character has been described
    MAY_COMBINE = 64  # its text is clean only if it is normalized
    NEEDS_CLEANING = 128  # Python must clean its text
    FLAGS = KNOWN | MAY_COMBINE | NEEDS_CLEANING
    MARGIN = 4  # blank glyphs on either side of a text, so that rules may look around freely
    N_KEYS = 64
    SHORT_ROW = 64
    UNKNOWN = -1  # in place of a column: a word that the vocabulary lacks
    SKIPPED = -2  # and a stop word, which is no token at all
    OWN_PAGES = 1 << 17  # bytes, from which a batch's counts get memory of their own


cdef struct Buffer:
    void* data
    intp size  # in bytes


cdef inline int reserve(Buffer* buffer, intp size) except -1 nogil:
    """Make room for `size` bytes, keeping the contents."""
    cdef void* larger
    if size > buffer.size:
        larger = realloc(buffer.data, size + size // 2)
        if not larger:
            raise MemoryError
        buffer.data, buffer.size = larger, size + size // 2
    return 0


# ---------------------------------------------------------------------------- reading a text

cdef struct Text:
    const void* characters
    intp length
    int width  # bytes per character
    int flags  # those of all its glyphs together; KNOWN only if all are
    const Glyph* table


@cython.final
cdef class Alphabet:
    """The glyph of each character, filled in as characters are met. Threads may share it.

    `describe(character)` returns what the character is counted as, or None if its text needs
    cleaning; the kind of that; and whether the character may combine with the one before.
    """

    cdef Glyph* table
    cdef object describe

    def __cinit__(self, describe):
        self.describe = describe
        self.table = <Glyph*> calloc(0x110000, sizeof(Glyph))
        if not self.table:
            raise MemoryError

    def __dealloc__(self):
        free(self.table)

    cdef Text open(self, text) except *:
        if not isinstance(text, str):
            raise TypeError(f"A kernel was given a {type(text).__name__}, not a string.")
        cdef intp length = PyUnicode_GetLength(text)
        return Text(PyUnicode_DATA(text), length, PyUnicode_KIND(text), 0, self.table)

    cdef int learn(self, Text text) except -1:
        cdef intp i
        cdef uint32_t code
        for i in range(text.length):
            code = code_at(text, i)
            if not self.table[code]:
                counted, its_kind, may_combine = self.describe(chr(code))
                self.table[code] = KNOWN | NEEDS_CLEANING if counted is None else (
                    ord(counted) << 8 | KNOWN | MAY_COMBINE * bool(may_combine)
                    | its_kind & KIND
                )
        return 0


cdef inline uint32_t code_at(Text text, intp i) noexcept nogil:
    if text.width == 1:
        return (<const uint8_t*> text.characters)[i]
    if text.width == 2:
        return (<const uint16_t*> text.characters)[i]
    return (<const uint32_t*> text.characters)[i]


cdef int read_glyphs(Text text, Glyph* glyphs) noexcept nogil:
    """Write a text's glyphs and their margins. Return their flags."""
    cdef Glyph glyph, some = 0, every = KNOWN
    cdef intp i
    for i in range(text.length):
        glyph = text.table[code_at(text, i)]
        glyphs[i] = glyph & ~(<Glyph> FLAGS)
        some |= glyph
        every &= glyph
    memset(glyphs - MARGIN, 0, MARGIN * sizeof(Glyph))
    memset(glyphs + text.length, 0, MARGIN * sizeof(Glyph))
    return every | some & (MAY_COMBINE | NEEDS_CLEANING)


cdef inline bint has(Glyph glyph, char character) noexcept nogil:
    return glyph >> 8 == <Glyph> character


cdef inline bint has_letter(Glyph glyph, char lower_case) noexcept nogil:
    return (glyph >> 8 | 32) == <Glyph> lower_case


cdef bint needs_cleaning(const Glyph* glyphs, intp n) noexcept nogil:
    """Tell whether a text may hold a tag, an entity, a URL, an e-mail address or a handle."""
    cdef int found = 0, ampersand = 0, semicolon = 0
    cdef intp i
    cdef Glyph glyph
    for i in range(n):  # with no branches, so that it vectorizes
        glyph = glyphs[i]
        found |= has(glyph, b"<") | has(glyph, b"@")
        found |= has(glyph, b":") & has(glyphs[i + 1], b"/")
        found |= has(glyph, b".") & has_letter(glyphs[i - 1], b"w") & (
            glyphs[i - 2] == glyphs[i - 1]
        )
        ampersand |= has(glyph, b"&")
        semicolon |= has(glyph, b";")
    return found | ampersand & semicolon


# ---------------------------------------------------------------------------- the ends of words

cdef inline int kind(Glyph glyph) noexcept nogil:
    return glyph & KIND


cdef inline bint in_word(Glyph glyph) noexcept nogil:
    return MARK <= kind(glyph) <= LATIN


cdef inline bint is_digit(Glyph glyph) noexcept nogil:
    return (glyph >> 8) - 48u < 10u


cdef inline bint continues_spaced_word(Glyph glyph) noexcept nogil:
    return LETTER <= kind(glyph) <= LATIN or has(glyph, b"_")


cdef inline bint is_w(Glyph glyph) noexcept nogil:
    r"""Tell whether `\w` matches the glyph's shape."""
    return continues_spaced_word(glyph) or HAN <= kind(glyph) <= VOWEL_AFTER


cdef inline bint are_three_latin(const Glyph* glyphs) noexcept nogil:
    return kind(glyphs[0]) == LATIN and kind(glyphs[1]) == LATIN and kind(glyphs[2]) == LATIN


cdef inline int parting_length(const Glyph* at) noexcept nogil:
    """Return how many glyphs `_PARTING_APOSTROPHE` matches at this apostrophe."""
    if are_three_latin(at - 3) and not (has_letter(at[1], b"t") and not is_w(at[2])):
        if kind(at[1]) == LATIN and kind(at[2]) == LATIN and not is_w(at[3]):
            return 3
        return 2 if kind(at[1]) == LATIN and not is_w(at[2]) else 1
    return are_three_latin(at + 1) and not (has_letter(at[-1], b"o") and not is_w(at[-2]))


cdef inline const Glyph* end_of_word(const Glyph* at, int* n_skipped) noexcept nogil:
    """Return where the word that starts here ends, and set the length of an ending to drop."""
    cdef bint is_joint
    n_skipped[0] = 0
    while True:
        at += 1
        while in_word(at[0]):
            at += 1
        if has(at[0], b" "):
            return at
        if has(at[0], b"'"):
            n_skipped[0] = parting_length(at)
            is_joint = not n_skipped[0]
        elif has(at[0], b".") or has(at[0], b",") or has(at[0], b":"):
            is_joint = is_digit(at[-1]) and is_digit(at[1])
        elif has(at[0], b'"'):
            is_joint = kind(at[1]) == HEBREW and (kind(at[-1]) == HEBREW or kind(at[-1]) == MARK)
        elif kind(at[0]) == MIDDLE:
            is_joint = not (is_digit(at[-1]) or is_digit(at[1]) or kind(at[1]) == MARK)
        else:
            is_joint = has(at[0], b"_") or at[0] >> 8 == 0x200C
        if not (is_joint and in_word(at[1])):
            break
    if has(at[0], b"+") and has(at[1], b"+") and not continues_spaced_word(at[2]):
        return at + 2
    return at + (has(at[0], b"#") and not continues_spaced_word(at[1]))


cdef inline const Glyph* end_of_unit(const Glyph* at) noexcept nogil:
    """Return where the written unit that starts here ends. In most scripts it is one glyph."""
    if kind(at[0]) < UNIT_LETTER:
        return at + 1
    at += 1 + (kind(at[0]) == VOWEL_BEFORE and kind(at[1]) >= UNIT_LETTER)
    while kind(at[0]) >= VOWEL_AFTER:
        at += 1 + (kind(at[0]) == STACKER and kind(at[1]) >= UNIT_LETTER)
    return at


cdef inline int script(Glyph glyph) noexcept nogil:
    return min(kind(glyph), <int> UNIT_LETTER)


# ---------------------------------------------------------------------------- counting

cdef struct Slot:
    uint32_t hash
    uint32_t place  # a word's number plus 1, or 0 if the slot is free


cdef struct Word:
    intp start, length  # in `spellings`
    long long entry  # its latest entry among all that were counted, or -1
    long long n_documents, total


cdef struct Entry:
    int word, count


cdef struct Key:
    uint64_t prefix[2]  # the word's first six characters, in 21 bits each
    const Word* word


cdef inline bint precedes(const Key* a, const Key* b, const Glyph* spellings) noexcept nogil:
    cdef intp i
    i = a.prefix[0] == b.prefix[0]
    if a.prefix[i] != b.prefix[i]:
        return a.prefix[i] < b.prefix[i]
    for i in range(6, min(a.word.length, b.word.length)):
        if spellings[a.word.start + i] != spellings[b.word.start + i]:
            return spellings[a.word.start + i] < spellings[b.word.start + i]
    return a.word.length < b.word.length


cdef Key* sort_keys(Key* keys, Key* spare, intp n, const Glyph* spellings) noexcept nogil:
    """Sort words as Python does, by merging ever longer runs. Return the array that has them."""
    cdef intp width = 1, left, right, middle, stop, place
    cdef bint takes_right
    while width < n:
        stop = 0
        while stop < n:
            left, middle, stop = stop, min(stop + width, n), min(stop + 2 * width, n)
            right = middle
            for place in range(left, stop):
                takes_right = left == middle or (
                    right < stop and precedes(keys + right, keys + left, spellings)
                )
                spare[place] = keys[right if takes_right else left]
                right += takes_right
                left += not takes_right
        keys, spare, width = spare, keys, 2 * width
    return keys


cdef inline uint64_t mix(uint64_t bits) noexcept nogil:
    bits = (bits ^ bits >> 32) * 0x9E3779B97F4A7C15ULL
    return bits ^ bits >> 29


@cython.final
cdef class Counter:
    """Counts batches of texts, and numbers their words in the order met. One thread at a time.

    Words are found in a hash table with linear probing. The hash is the sum of each glyph times a
    key, a universal family: with random keys, no text can be written to make words collide.
    """

    cdef Alphabet raw, cleaned
    cdef object clean
    cdef uint64_t keys[N_KEYS]
    cdef intp shortest, longest, n_stop_words
    cdef Slot* slots
    cdef size_t n_slots
    cdef readonly intp n_words
    cdef intp n_spelled
    cdef Buffer word_list, spellings, glyphs, entries
    cdef long long n_entries, first_of_batch, first_of_row
    # The words since the last break, joined by spaces, and where each starts: a phrase is a suffix.
    cdef Buffer sentence, starts
    cdef intp sentence_length, n_starts

    def __cinit__(self, Alphabet raw not None, Alphabet cleaned not None, clean, stop_words,
                  intp shortest, intp longest, keys):
        """`raw` cleans a text glyph by glyph where it can. Otherwise `clean` does, unless None."""
        cdef Arrays arrays = Arrays()
        cdef Text text
        if not 1 <= shortest <= longest:
            raise ValueError("A kernel was given phrases of no length.")
        memcpy(self.keys, arrays.read(keys, np.uint64, N_KEYS), sizeof(self.keys))
        self.raw, self.cleaned, self.clean = raw, cleaned, clean
        self.shortest, self.longest = shortest, longest
        self.grow_table()
        for word in stop_words:  # they get the first numbers
            text = cleaned.open(word)
            cleaned.learn(text)
            self.number(self.read(&text), text.length)
        self.n_stop_words = self.n_words

    def __dealloc__(self):
        free(self.slots)
        free(self.word_list.data)
        free(self.spellings.data)
        free(self.glyphs.data)
        free(self.entries.data)
        free(self.sentence.data)
        free(self.starts.data)

    def count(self, texts):
        """Return the (n_entries, 2) word numbers and counts of the texts, and where rows end."""
        cdef list held = list(texts)
        cdef intp n = len(held), row
        cdef Arrays arrays = Arrays()
        cdef Text* text = <Text*> arrays.scratch(np.uint8, (n + 1) * sizeof(Text))
        ends = np.empty(n, np.int64)
        cdef long long* end = <long long*> arrays.write(ends, np.int64, n)
        for row in range(n):
            text[row] = self.raw.open(held[row])
        # The GIL is taken once for all the texts that need Python, since each wait may be long.
        with nogil:
            for row in range(n):
                self.inspect(&text[row])
        for row in range(n):
            if text[row].flags != KNOWN:
                held[row] = self.prepare(held[row], &text[row])
        with nogil:
            self.first_of_batch = self.n_entries
            for row in range(n):
                self.count_row(self.read(&text[row]), text[row].length)
                end[row] = self.n_entries - self.first_of_batch
        # On the heap, a corpus of freed batches would stay with the process beside their matrix.
        size = (self.n_entries - self.first_of_batch) * sizeof(Entry)
        memory = bytearray(size) if size < OWN_PAGES else mmap(-1, size, access=ACCESS_COPY)
        entries = np.frombuffer(memory, np.intc).reshape(-1, 2)
        if entries.size:
            memcpy(address(entries), self.entries.data, entries.nbytes)
        return entries, ends

    def merge(self, Counter other not None):
        """Add another counter's words and their frequencies. Return their numbers here."""
        if other is self:
            raise ValueError("A kernel was given itself to merge.")
        numbers = np.empty(other.n_words, np.intc)
        cdef Arrays arrays = Arrays()
        cdef int* number = <int*> arrays.write(numbers, np.intc, other.n_words)
        cdef const Word* theirs = <const Word*> other.word_list.data
        cdef const Glyph* spellings = <const Glyph*> other.spellings.data
        cdef Word* word
        cdef intp i
        for i in range(other.n_words):
            number[i] = <int> self.number(spellings + theirs[i].start, theirs[i].length)
            word = <Word*> self.word_list.data + number[i]
            word.n_documents += theirs[i].n_documents
            word.total += theirs[i].total
        return numbers

    def sorted_words(self):
        """Return the counted words in order, and a row for each: number, n_documents, total."""
        cdef Arrays arrays = Arrays()
        cdef Key* keys = <Key*> arrays.scratch(np.uint8, (2 * self.n_words + 1) * sizeof(Key))
        cdef const Word* word = <const Word*> self.word_list.data
        cdef const Glyph* spellings = <const Glyph*> self.spellings.data
        cdef intp i, j, n = 0
        cdef uint64_t code
        with nogil:
            for i in range(self.n_words):
                if word[i].total:
                    keys[n].word = word + i
                    for j in range(min(word[i].length, 6)):
                        code = spellings[word[i].start + j] >> 8
                        keys[n].prefix[j // 3] |= code << (42 - j % 3 * 21)
                    n += 1
            keys = sort_keys(keys, keys + n, n, spellings)
        cdef list words = [None] * n
        table = np.empty((n, 3), np.int64)
        cdef long long* row = <long long*> arrays.write(table, np.int64, 3 * n)
        for i in range(n):
            row[0] = keys[i].word - word
            row[1], row[2] = keys[i].word.n_documents, keys[i].word.total
            row += 3
            words[i] = self.spell(keys[i].word)
        return words, table

    def columns(self, vocabulary, stop_words, alias):
        """Return each word number's column. A missing word is sought as `alias(word)`, if given."""
        columns = np.empty(self.n_words, np.intc)
        cdef int* column = <int*> address(columns)
        cdef const Word* word = <const Word*> self.word_list.data
        cdef intp i
        for i in range(self.n_words):
            column[i] = SKIPPED
            if word[i].total and (spelled := self.spell(word + i)) not in stop_words:
                column[i] = vocabulary.get(spelled, UNKNOWN)
                if column[i] == UNKNOWN and alias is not None:
                    column[i] = vocabulary.get(alias(spelled), UNKNOWN)
        return columns

    cdef str spell(self, const Word* word):
        reserve(&self.glyphs, word.length * sizeof(Glyph))
        cdef uint32_t* codes = <uint32_t*> self.glyphs.data
        cdef intp i
        for i in range(word.length):
            codes[i] = (<const Glyph*> self.spellings.data)[word.start + i] >> 8
        return PyUnicode_FromKindAndData(4, codes, word.length)

    cdef const Glyph* read(self, Text* text) except NULL nogil:
        reserve(&self.glyphs, (text.length + 2 * MARGIN) * sizeof(Glyph))
        cdef Glyph* glyphs = <Glyph*> self.glyphs.data + MARGIN
        text.flags = read_glyphs(text[0], glyphs)
        return glyphs

    cdef int inspect(self, Text* text) except -1 nogil:
        if needs_cleaning(self.read(text), text.length):
            text.flags |= NEEDS_CLEANING
        return 0

    cdef object prepare(self, string, Text* text):
        """Make a text ready to be counted. Return the string that it then points into."""
        if not text.flags & KNOWN:
            self.raw.learn(text[0])
            self.inspect(text)
        if self.clean is not None and (
            text.flags & NEEDS_CLEANING
            or (text.flags & MAY_COMBINE and not is_normalized("NFKC", string))
        ):
            string = self.clean(string)
            text[0] = self.cleaned.open(string)
            self.cleaned.learn(text[0])
        return string

    cdef int count_row(self, const Glyph* at, intp length) except -1 nogil:
        cdef const Glyph* stop = at + length
        cdef const Glyph* end
        cdef int n_skipped
        self.first_of_row = self.n_entries
        self.sentence_length = self.n_starts = 0
        while at < stop:
            if kind(at[0]) <= MARK:
                at += 1
            elif kind(at[0]) <= LATIN:
                end = end_of_word(at, &n_skipped)
                self.add_word(at, end - at)
                at = end + n_skipped
            elif kind(at[0]) == EMOJI:
                end = at + 1
                while kind(end[0]) == JOINER and kind(end[1]) == EMOJI:
                    end += 2
                self.add_word(at, end - at)
                at = end
            elif kind(at[0]) == HALF_FLAG:
                if kind(at[1]) == HALF_FLAG:
                    self.add_word(at, 2)
                    at += 1
                at += 1
            else:
                at = self.add_run(at)
        return 0

    cdef const Glyph* add_run(self, const Glyph* start) except NULL nogil:
        """Count the n-grams of a run of one script without spaces. Return where it ends."""
        cdef int run = script(start[0])
        cdef intp n_units = 0
        cdef const Glyph* end = start
        cdef const Glyph* last = start  # where the last three units start
        cdef const Glyph* second_last = start
        cdef const Glyph* third_last
        while script(end[0]) == run:
            third_last, second_last, last = second_last, last, end
            end = end_of_unit(end)
            n_units += 1
            if run == HAN:
                self.add_ngram(last, end - last)
            if n_units >= 2:
                self.add_ngram(second_last, end - second_last)
            if n_units >= 3 and run == UNIT_LETTER:
                self.add_ngram(third_last, end - third_last)
        if (n_units == 1 and run != HAN) or (n_units > 2 and (run == KATAKANA or run == HANGUL)):
            self.add_ngram(start, end - start)
        return end

    cdef int add_ngram(self, const Glyph* glyphs, intp length) except -1 nogil:
        cdef intp number = self.number(glyphs, length)
        if number >= self.n_stop_words:
            self.add(number)
            self.sentence_length = self.n_starts = 0
        return 0

    cdef inline int add_word(self, const Glyph* glyphs, intp length) except -1 nogil:
        cdef intp number = self.number(glyphs, length)
        if number >= self.n_stop_words:
            if self.shortest == 1:
                self.add(number)
            if self.longest > 1:
                self.add_phrases(glyphs, length)
        return 0

    cdef int add_phrases(self, const Glyph* glyphs, intp length) except -1 nogil:
        """Count the phrases that end with this word."""
        cdef intp size, start, end = self.sentence_length + length
        reserve(&self.sentence, (end + 1) * sizeof(Glyph))
        reserve(&self.starts, (self.n_starts + 1) * sizeof(intp))
        cdef Glyph* sentence = <Glyph*> self.sentence.data
        cdef intp* starts = <intp*> self.starts.data
        memcpy(sentence + self.sentence_length, glyphs, length * sizeof(Glyph))
        sentence[end] = 32 << 8
        starts[self.n_starts] = self.sentence_length
        self.sentence_length, self.n_starts = end + 1, self.n_starts + 1
        for size in range(max(self.shortest, 2), min(self.longest, self.n_starts) + 1):
            start = starts[self.n_starts - size]
            self.add(self.number(sentence + start, end - start))
        return 0

    cdef inline int add(self, intp number) except -1 nogil:
        """Count a word once more in the present row."""
        cdef Word* word = <Word*> self.word_list.data + number
        if word.entry < self.first_of_row:
            reserve(&self.entries, (self.n_entries - self.first_of_batch + 1) * sizeof(Entry))
            word.entry = self.n_entries
            word.n_documents += 1
            self.n_entries += 1
            (<Entry*> self.entries.data)[word.entry - self.first_of_batch] = Entry(<int> number, 0)
        (<Entry*> self.entries.data)[word.entry - self.first_of_batch].count += 1
        word.total += 1
        return 0

    cdef inline intp number(self, const Glyph* glyphs, intp length) except -1 nogil:
        """Return a word's number, giving it the next one if it is new."""
        cdef uint64_t total = 0
        cdef intp i
        for i in range(length):
            total += self.keys[i & (N_KEYS - 1)] * glyphs[i]
            if i & (N_KEYS - 1) == N_KEYS - 1:  # the keys start again
                total = mix(total)
        cdef uint32_t hash = <uint32_t> (mix(total) >> 32)
        cdef size_t slot = hash & (self.n_slots - 1)
        cdef const Word* word
        cdef const Glyph* spelling
        while self.slots[slot].place:
            if self.slots[slot].hash == hash:
                word = <const Word*> self.word_list.data + (self.slots[slot].place - 1)
                if word.length == length:
                    spelling, i = <const Glyph*> self.spellings.data + word.start, 0
                    while i < length and spelling[i] == glyphs[i]:
                        i += 1
                    if i == length:
                        return self.slots[slot].place - 1
            slot = (slot + 1) & (self.n_slots - 1)
        return self.insert(glyphs, length, hash, slot)

    cdef intp insert(
        self, const Glyph* glyphs, intp length, uint32_t hash, size_t slot
    ) except -1 nogil:
        if self.n_words == INT_MAX:
            raise MemoryError
        reserve(&self.word_list, (self.n_words + 1) * sizeof(Word))
        reserve(&self.spellings, (self.n_spelled + length + 1) * sizeof(Glyph))
        memcpy(<Glyph*> self.spellings.data + self.n_spelled, glyphs, length * sizeof(Glyph))
        (<Word*> self.word_list.data)[self.n_words] = Word(self.n_spelled, length, -1, 0, 0)
        self.n_spelled += length
        self.n_words += 1
        self.slots[slot] = Slot(hash, <uint32_t> self.n_words)
        if 2 * <size_t> self.n_words > self.n_slots:
            self.grow_table()
        return self.n_words - 1

    cdef int grow_table(self) except -1 nogil:
        cdef size_t old, slot, n_slots = max(2 * self.n_slots, <size_t> 64)
        cdef Slot* slots = <Slot*> calloc(n_slots, sizeof(Slot))
        if not slots:
            raise MemoryError
        for old in range(self.n_slots):
            if self.slots[old].place:
                slot = self.slots[old].hash & (n_slots - 1)
                while slots[slot].place:
                    slot = (slot + 1) & (n_slots - 1)
                slots[slot] = self.slots[old]
        free(self.slots)
        self.slots, self.n_slots = slots, n_slots
        return 0


# ---------------------------------------------------------------------------- numbers to columns

def renumber(entries, ends, columns, bint binary):
    """Give each word its column, or drop it if it has none, and sort each row. Works in place.

    Also return each row's number of tokens, unknown ones included; of distinct ones if `binary`.
    """
    cdef Arrays arrays = Arrays()
    cdef intp n_entries = len(entries), n_rows = len(ends), n_words = len(columns)
    cdef Entry* entry = <Entry*> arrays.write(entries, np.intc, 2 * n_entries)
    cdef long long* end = <long long*> arrays.write(ends, np.int64, n_rows)
    cdef const int* column = <const int*> arrays.read(columns, np.intc, n_words)
    totals = np.zeros(n_rows, np.int64)
    cdef long long* total = <long long*> arrays.write(totals, np.int64, n_rows)
    cdef intp row, i = 0, first, n_kept = 0
    cdef Buffer spare = Buffer(NULL, 0)
    try:
        with nogil:
            for row in range(n_rows):
                first = n_kept
                while i < end[row]:
                    if i >= n_entries or not 0 <= entry[i].word < n_words:
                        raise ValueError("A kernel was given an index that is out of range.")
                    entry[n_kept] = Entry(column[entry[i].word], 1 if binary else entry[i].count)
                    total[row] += entry[n_kept].count * (entry[n_kept].word != SKIPPED)
                    n_kept += entry[n_kept].word >= 0
                    i += 1
                reserve(&spare, (n_kept - first) * sizeof(Entry))
                sort_entries(entry + first, n_kept - first, <Entry*> spare.data)
                end[row] = n_kept
    finally:
        free(spare.data)
    return entries if n_kept == n_entries else entries[:n_kept].copy(), ends, totals


cdef void sort_entries(Entry* entries, intp n, Entry* spare) noexcept nogil:
    """Sort by word: a short row by counting the smaller words, a long one byte by byte."""
    cdef int words[SHORT_ROW]
    cdef intp starts[257]
    cdef intp i, j
    cdef int rank, byte, shift = 0, bits = 0
    if n < 2:
        return
    if n <= SHORT_ROW:
        memcpy(spare, entries, n * sizeof(Entry))
        for i in range(n):
            words[i] = entries[i].word
        for i in range(n):
            rank = 0
            for j in range(n):  # an edited vocabulary can give two words one column
                rank += words[j] - (j < i) < words[i]
            entries[rank] = spare[i]
        return
    for i in range(n):
        bits |= entries[i].word
    while shift < 32 and bits >> shift:
        memcpy(spare, entries, n * sizeof(Entry))
        memset(starts, 0, sizeof(starts))
        for i in range(n):
            starts[(spare[i].word >> shift & 255) + 1] += 1
        for i in range(255):
            starts[i + 1] += starts[i]
        for i in range(n):
            byte = spare[i].word >> shift & 255
            entries[starts[byte]] = spare[i]
            starts[byte] += 1
        shift += 8
