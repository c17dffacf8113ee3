fn main() -> std::io::Result<()> {
    mekiki_media::serve_decoder()
}
