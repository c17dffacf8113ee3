# The conda package. `build`, beside this file, gathers its files and adds its requirements.
package:
  name: mekiki
  version: ${{ env.get("PACKAGE_VERSION") }}

build:
  string: ${{ env.get("PACKAGE_BUILD") }}
  script: { file: install.sh }
  dynamic_linking:
    # They come with the requirements, which are not installed just to pack a file.
    missing_dso_allowlist: ["*"]

about:
  summary: Finds the faces, poses, scenes and best shots in a family's photos and videos
  # The source is Apache-2.0, and the binary links GPL libraries: see NOTICE.
  license: Apache-2.0 AND GPL-3.0-or-later
  license_file: [LICENSE, NOTICE]
