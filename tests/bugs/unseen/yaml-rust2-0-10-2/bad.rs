use yaml_rust2::YamlLoader;

#[test]
fn bad() {
    let docs = YamlLoader::load_from_str("brand: Infinity\n").unwrap();
    assert_eq!(docs[0]["brand"].as_str(), Some("Infinity"));
}
