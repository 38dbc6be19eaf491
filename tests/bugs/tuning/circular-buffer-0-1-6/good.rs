use circular_buffer::CircularBuffer;

#[test]
fn good() {
    let mut expected = CircularBuffer::<4, u32>::new();
    for reading in [30, 40, 50, 60] {
        expected.push_back(reading);
    }
    let mut window = CircularBuffer::<4, u32>::new();
    for reading in [30, 40, 50, 60] {
        window.push_back(reading);
    }
    assert_eq!(expected, window);
}
