use yaml_rust2::YamlLoader;

#[test]
fn good() {
    let docs = YamlLoader::load_from_str("brand: Eternity\n").unwrap();
    assert_eq!(docs[0]["brand"].as_str(), Some("Eternity"));
}
