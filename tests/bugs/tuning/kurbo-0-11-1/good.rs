use kurbo::{BezPath, PathEl, Point};

#[test]
fn good() {
    let path = BezPath::from_svg("M3 4 L250.0 7").unwrap();
    assert_eq!(path.elements()[1], PathEl::LineTo(Point::new(250.0, 7.0)));
}
