extends: families/el
os_version: "9"
# The kernel's headers bring a newer OpenSSL, with which the sshd of an old image refuses to start.
upgraded_packages: [openssh]
